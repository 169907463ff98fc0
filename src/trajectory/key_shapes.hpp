#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trodden {

/// The text with every well-known kind of credential marked as redacted; absent if it holds none.
std::optional<std::string> without_key_shapes(std::string_view text);

}  // namespace trodden
