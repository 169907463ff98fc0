#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compare/answers/reading/tokens.hpp"

namespace trodden::compare {

/// "1234.5" for "1,234.50" or "1.234,50". Nothing for text that is not one number.
std::optional<std::string> plain_number(std::string_view written);
/// A plain number times a power of ten.
std::string scaled_number(std::string_view plain, int power);
/// The ASCII digit for a digit of any common script, or 0.
char ascii_digit(char32_t c);
std::string with_ascii_digits(std::string_view text);
/// "9:30" for "09:30" or "09:30:00".
std::optional<std::string> time_of_day(std::string_view text);

/// A number, or a time, and the letters after it: "18th", "5kg", "3:30pm".
struct Figure {
  Token::Kind kind = Token::Kind::number;
  std::string value;
  std::string suffix;
};
std::optional<Figure> figure_in(std::string_view text);

}  // namespace trodden::compare
