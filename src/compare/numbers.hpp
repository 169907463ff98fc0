#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trodden::compare {

/// "1234.5" for "1,234.50" or "1.234,50". Nothing for text that is not one number.
std::optional<std::string> plain_number(std::string_view written);
/// A plain number times a power of ten.
std::string scaled_number(std::string_view plain, int power);
/// The ASCII digit for a digit of any common script, or 0.
char ascii_digit(char32_t c);

}  // namespace trodden::compare
