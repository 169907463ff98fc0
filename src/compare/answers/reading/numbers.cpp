#include "compare/answers/reading/numbers.hpp"

#include <algorithm>

#include "compare/answers/reading/lexicon.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"
#include "trodden/values/words.hpp"

namespace trodden::compare {
namespace {

std::string joined_number(std::string_view whole, std::string_view fraction) {
  while (whole.size() > 1 && whole.front() == '0') whole.remove_prefix(1);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  return fraction.empty() ? std::string(whole) : std::string(whole) + "." + std::string(fraction);
}

/// The digits of "1,234,567", or of the Indian "12,34,567".
std::optional<std::string> without_grouping(std::string_view text, char separator) {
  const std::vector<std::string_view> groups = split(text, separator);
  std::string digits;
  for (size_t i = 0; i < groups.size(); ++i) {
    const size_t size = groups[i].size();
    const bool fits = i == 0 ? groups.size() == 1 || (size <= 3 && !groups[i].starts_with('0'))
                             : size == 3 || (size == 2 && i + 1 < groups.size() && separator == ',');
    if (!fits || !has_only(groups[i], is_digit)) return std::nullopt;
    digits += groups[i];
  }
  return digits;
}

}  // namespace

std::optional<std::string> plain_number(std::string_view written) {
  if (written.empty()) return std::nullopt;
  if (const auto digits = without_grouping(written, ',')) return joined_number(*digits, "");
  const size_t point = written.find_last_of(".,");
  if (point == std::string_view::npos) return std::nullopt;
  const std::string_view fraction = written.substr(point + 1);
  const auto whole = without_grouping(written.substr(0, point), written[point] == '.' ? ',' : '.');
  if (whole && has_only(fraction, is_digit)) return joined_number(*whole, fraction);
  return without_grouping(written, '.');
}

std::string scaled_number(std::string_view plain, int power) {
  const size_t point = std::min(plain.find('.'), plain.size());
  const auto shift = static_cast<size_t>(power);
  std::string fraction(plain.substr(std::min(point + 1, plain.size())));
  fraction.resize(std::max(fraction.size(), shift), '0');
  return joined_number(std::string(plain.substr(0, point)) + fraction.substr(0, shift),
                       fraction.substr(shift));
}

std::string with_ascii_digits(std::string_view text) {
  if (!has_any(text, is_wide)) return std::string(text);
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const char32_t c = next_code_point(text, at);
    append_code_point(result, ascii_digit(c) != 0 ? static_cast<char32_t>(ascii_digit(c)) : c);
  }
  return result;
}

std::optional<std::string> time_of_day(std::string_view text) {
  if (text.size() > 8) return std::nullopt;
  const std::vector<std::string_view> parts = split(text, ':');
  const auto is_pair = [](std::string_view part) { return part.size() == 2 && has_only(part, is_digit); };
  if (parts.size() < 2 || parts[0].size() > 2 || !has_only(parts[0], is_digit) ||
      !std::all_of(parts.begin() + 1, parts.end(), is_pair)) {
    return std::nullopt;
  }
  const bool has_seconds = parts.size() > 2 && parts[2] != "00";
  return *plain_number(parts[0]) + std::string(text.substr(parts[0].size(), has_seconds ? 6 : 3));
}

std::optional<Figure> figure_in(std::string_view text) {
  const auto end = static_cast<size_t>(std::ranges::find_if(text, is_letter) - text.begin());
  std::string suffix = ascii_lower(text.substr(end));
  if (suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th") suffix.clear();
  if (suffix == "a.m" || suffix == "p.m") suffix.erase(1, 1);
  const bool is_measure =
      values::known_words().units.contains(suffix) || values::known_words().powers_of_ten.contains(suffix);
  // A lone capital makes a seat or a flat: 12C.
  if (!suffix.empty() && suffix != "am" && suffix != "pm" && (!is_measure || suffix == "c" || suffix == "f"))
    return {};
  if (auto time = time_of_day(text.substr(0, end)))
    return Figure{Token::Kind::time, std::move(*time), suffix};
  if (auto number = plain_number(text.substr(0, end)))
    return Figure{Token::Kind::number, std::move(*number), suffix};
  return std::nullopt;
}

char ascii_digit(char32_t c) {
  for (const char32_t zero : {U'0', U'\u0660', U'\u06F0', U'\u0966', U'\u09E6', U'\u0E50', U'\uFF10'}) {
    if (c >= zero && c <= zero + 9) return static_cast<char>('0' + (c - zero));
  }
  return 0;
}

}  // namespace trodden::compare
