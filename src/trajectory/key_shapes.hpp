#pragma once

#include <string_view>
#include <vector>

#include "trodden/support/text.hpp"

namespace trodden {

/// Where the text holds a well-known kind of credential.
std::vector<TextSpan> find_key_shapes(std::string_view text);

}  // namespace trodden
