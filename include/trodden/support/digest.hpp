#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace trodden {

/// The first `digits` hexadecimal digits of the SHA-256.
std::string digest(std::string_view content, size_t digits = 64);
/// Unguessable hexadecimal digits, at most 64.
std::string random_token(size_t digits);

}  // namespace trodden
