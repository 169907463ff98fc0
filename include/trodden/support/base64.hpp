#pragma once

#include <string>
#include <string_view>

namespace trodden {

std::string base64_encoded(std::string_view bytes);
/// Throws Error on text that is not Base64.
std::string base64_decoded(std::string_view text);

}  // namespace trodden
