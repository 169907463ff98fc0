#include "compare/shapes.hpp"

#include <algorithm>
#include <utility>

#include "compare/characters.hpp"
#include "compare/timestamps.hpp"
#include "compare/vocabulary.hpp"
#include "compare/word_lists.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::compare {
namespace {

constexpr size_t longest_id = 512;
/// Enough of a text to tell code from prose.
constexpr size_t sample_length = 2000;

bool ends_in_word_of(std::string_view key, const WordSet& set) {
  const std::vector<std::string> words = words_of_name(key);
  return !words.empty() && set.contains(words.back());
}

bool is_whole_number(const Json& value) { return value.is_number_integer() || is_big_integer(value); }

bool is_single_token(std::string_view text) {
  return text.size() <= longest_id &&
         has_only(text, [](char c) { return is_alphanumeric(c) || is_one_of(c, "_-:./#=+~?&%@"); });
}

/// "49.00", "-5", "20%", "49USD", "USD49" or "1.5kg".
bool is_measurement(std::string_view text) {
  const Unit* prefix = entry_for(vocabulary().units, ascii_lower(text.substr(0, 3)));
  if (text.size() > 3 && prefix != nullptr && prefix->measures == "money") text.remove_prefix(3);
  size_t end = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  while (end < text.size() && (is_digit(text[end]) || text[end] == '.')) ++end;
  const std::string unit = ascii_lower(text.substr(end));
  return end > 0 && (unit.empty() || vocabulary().units.contains(unit) ||
                     vocabulary().powers_of_ten.contains(unit) || (unit.size() <= 3 && contains(text, ".")));
}

std::string sample_of(std::string_view text) { return valid_utf8(trim(text).substr(0, sample_length)); }

}  // namespace

std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  const auto add_words = [&](std::string_view run) {
    size_t begin = 0;
    for (size_t at = 1; at < run.size(); ++at) {
      const bool ends_acronym = at + 2 < run.size() && is_lower(run[at + 1]);
      if (is_upper(run[at]) && (!is_upper(run[at - 1]) || ends_acronym)) {
        words.push_back(case_folded(run.substr(begin, at - begin)));
        begin = at;
      }
    }
    words.push_back(case_folded(run.substr(begin)));
  };
  for_each_run(
      name, [](char c) { return is_letter(c) || is_wide(c); }, add_words);
  return words;
}

bool is_id_key(std::string_view key) { return ends_in_word_of(key, tool_words().id_key); }
bool is_quantity_key(std::string_view key) { return ends_in_word_of(key, tool_words().quantity_key); }

bool is_id(std::string_view key, const Json& value) {
  const auto names_a_thing = [&] { return is_id_key(key) || ends_in_word_of(key, tool_words().target_key); };
  if (is_whole_number(value)) return names_a_thing();
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  if (!is_single_token(text) || is_time(text)) return false;
  if (has_only(text, is_digit)) return names_a_thing();
  if (is_id_key(key)) return true;
  const bool is_expression = has_any(text, [](char c) { return is_one_of(c, "=+/.&"); }) &&
                             ends_in_word_of(key, tool_words().code_key);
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
  if (is_id_key(key) || ends_in_word_of(key, tool_words().target_key)) return true;
  if (has_only(text, is_digit)) return text.size() >= (value.is_string() ? 3 : 4);
  return is_single_token(text) && has_any(text, is_letter) && !is_time(text) &&
         has_any(text, [](char c) { return is_one_of(c, "@/."); });
}

bool is_writing_sql(std::string_view text) {
  static const Regex statement(
      R"((?i)(^|[;()\n]|\*/)[ \t\r]*+(insert\s+(or\s+\w+\s+|ignore\s+)?into|replace\s+into|merge\s+into|)"
      R"(delete\s+(\w+\s+)?from|update\s+\S+\s+(\w+\s+){0,2}set\s|truncate\s+(table|\S+\s*(;|$))|)"
      R"((drop|alter|create)\s+(or\s+replace\s+|unique\s+|temp\w*\s+|materialized\s+)?)"
      R"((table|index|view|database|schema|function|procedure|trigger)\s|(?-i:(DROP|ALTER|CREATE)\s+(USER|ROLE))\s|)"
      R"((grant|revoke)\s+(all|select|insert|update|delete)\b|mutation\s*\w*\s*[({]|)"
      R"((create|merge)\s*\(\w*:|detach\s+delete\s|(?-i:DELETE)\s+\w+\s*(;|$)|set\s+\w+\.\w+\s*=))");
  return contains(text, " ") && statement.found_in(valid_utf8(trim(text)));
}

bool is_code(std::string_view key, std::string_view text) {
  static const Regex syntax(
      R"(^(?i:select\s[\s\S]*\sfrom\s+\S+\s*($|;|\w+\s+)?(where|join|order|group|limit|$))|^SELECT\s|)"
      R"(^(?i:with\s+\w+\s+as\s*\()|```|[{}]|&&|\|\||(?m:;$)|\w\(\)|\w\([^s)]|\s--?[a-z]|</\w+>|)"
      R"((^|\s)[\w.]+\s?[<>!=]?=\s?\S)");
  const std::string sample = sample_of(text);
  const std::string_view first_word = std::string_view(sample).substr(0, sample.find(' '));
  if (!has_any(sample, is_space)) return false;
  return ends_in_word_of(key, tool_words().code_key) || tool_words().command.contains(first_word) ||
         is_writing_sql(sample) || syntax.found_in(sample);
}

bool is_prose(std::string_view key, std::string_view text) {
  const std::string sample = sample_of(text);
  size_t unspaced = 0;
  for (size_t at = 0; at < sample.size();) unspaced += is_unspaced(next_code_point(sample, at)) ? 1 : 0;
  size_t words = unspaced / 2;
  const auto count_word = [&](std::string_view word) {
    if (!has_any(word, is_digit) && (has_any(word, is_letter) || has_any(word, is_wide))) ++words;
  };
  for_each_run(
      sample, [](char c) { return !is_space(c); }, count_word);
  return words >= 3 && !is_code(key, text);
}

std::vector<std::string> sql_words(std::string_view text) {
  static const Regex statement(
      R"(^(```(?i:sql)\s|(```\s+)?(SELECT\s[\s\S]*\sFROM|WITH\s+\w+\s+AS|INSERT\s+INTO|UPDATE\s+\S+\s+SET|DELETE\s+FROM)\s|)"
      R"((?i:select\s[^.]*\sfrom\s+\w+(\s+(where|join|group\s+by|order\s+by)\s[\s\S]*[^.!?]|;)$)))");
  text = trim(text);
  const bool is_fenced = text.starts_with("```");
  if ((is_fenced && !text.ends_with("```")) || (!is_fenced && text.ends_with('.'))) return {};
  if (!statement.found_in(sample_of(text))) return {};
  if (is_fenced) text.remove_prefix(text.find_first_of(" \t\r\n"));
  std::vector<std::string> words;
  bool in_quotes = false;
  bool in_word = false;
  for (const char c : text) {
    if (c == '\'') in_quotes = !in_quotes;
    const bool continues = std::exchange(in_word, is_alphanumeric(c) || is_wide(c) || c == '_') && in_word;
    if (!in_quotes && (is_space(c) || is_one_of(c, "`;"))) continue;
    if (!continues) words.emplace_back();
    words.back() += !in_quotes && is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return words;
}

}  // namespace trodden::compare
