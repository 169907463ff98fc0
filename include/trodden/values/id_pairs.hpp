#pragma once

// How two words differ, where one stands in the place of the other.

#include <string_view>

namespace trodden::values {

/// Whether the two differ in a part that looks random, as UUIDs and hashes do.
bool are_random(std::string_view was, std::string_view now);
/// Whether the two differ in their numbers, and not in a word such as "approved".
bool differ_as_serials(std::string_view was, std::string_view now);

}  // namespace trodden::values
