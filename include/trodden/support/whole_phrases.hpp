#pragma once

#include <string>
#include <string_view>

namespace trodden {

/// Replaces `from` where it is not a part of a longer name: "/srv/app" in "/srv/app/x", but not in
/// "/srv/apple", "/srv/app.old" or "/mnt/srv/app".
std::string replace_whole(std::string_view text, std::string_view from, std::string_view to);

}  // namespace trodden
