#include "trodden/values/ids.hpp"

#include <algorithm>

#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/values/times.hpp"
#include "trodden/values/words.hpp"

namespace trodden::values {
namespace {

constexpr size_t longest_id = 512;

bool is_whole_number(const Json& value) { return value.is_number_integer() || is_big_integer(value); }

bool is_single_token(std::string_view text) {
  return text.size() <= longest_id &&
         has_only(text, [](char c) { return is_alphanumeric(c) || is_one_of(c, "_-:./#=+~?&%@"); });
}

/// "49.00", "-5", "20%", "49USD", "USD49" or "1.5kg".
bool is_measurement(std::string_view text) {
  const Unit* prefix = entry_for(known_words().units, ascii_lower(text.substr(0, 3)));
  if (text.size() > 3 && prefix != nullptr && prefix->measures == "money") text.remove_prefix(3);
  size_t end = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  while (end < text.size() && (is_digit(text[end]) || text[end] == '.')) ++end;
  const std::string unit = ascii_lower(text.substr(end));
  return end > 0 && (unit.empty() || known_words().units.contains(unit) ||
                     known_words().powers_of_ten.contains(unit) || (unit.size() <= 3 && contains(text, ".")));
}

}  // namespace

bool is_id_key(std::string_view key) { return ends_in_word_of(key, known_words().id_key); }
bool is_quantity_key(std::string_view key) { return ends_in_word_of(key, known_words().quantity_key); }

bool is_id(std::string_view key, const Json& value) {
  const auto names_a_thing = [&] { return is_id_key(key) || ends_in_word_of(key, known_words().target_key); };
  if (is_whole_number(value)) return names_a_thing();
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  if (!is_single_token(text) || is_time(text)) return false;
  if (has_only(text, is_digit)) return names_a_thing();
  if (is_id_key(key)) return true;
  const bool is_expression = has_any(text, [](char c) { return is_one_of(c, "=+/.&"); }) &&
                             ends_in_word_of(key, known_words().code_key);
  return text.size() >= 3 && has_any(text, is_digit) && !is_measurement(text) && !contains(text, "@") &&
         !is_quantity_key(key) && !is_expression;
}

bool could_be_random_id(const Json& value) {
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  return text.size() >= 6 &&
         has_only(text, [](char c) { return is_digit(c) || is_one_of(c, "abcdefABCDEF"); });
}

bool is_target(std::string_view key, const Json& value) {
  if (!value.is_string() && !is_whole_number(value)) return false;
  if (is_id(key, value)) return true;
  const std::string text = as_text(value);
  if (text.empty() || text.size() > longest_id || is_quantity_key(key)) return false;
  if (is_id_key(key) || ends_in_word_of(key, known_words().target_key)) return true;
  if (has_only(text, is_digit)) return text.size() >= (value.is_string() ? 3 : 4);
  return is_single_token(text) && has_any(text, is_letter) && !is_time(text) &&
         has_any(text, [](char c) { return is_one_of(c, "@/."); });
}

}  // namespace trodden::values
