#include "trodden/values/prose.hpp"

#include <utility>

#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"
#include "trodden/values/words.hpp"

namespace trodden::values {
namespace {

/// Enough of a text to tell code from prose.
constexpr size_t sample_length = 2000;

std::string sample_of(std::string_view text) { return valid_utf8(trim(text).substr(0, sample_length)); }

}  // namespace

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
  return ends_in_word_of(key, known_words().code_key) || known_words().command.contains(first_word) ||
         is_writing_sql(sample) || syntax.found_in(sample);
}

bool is_prose(std::string_view key, std::string_view text) {
  const std::string sample = sample_of(text);
  size_t unspaced = 0;
  for (size_t at = 0; at < sample.size();) unspaced += is_unspaced(next_code_point(sample, at)) ? 1 : 0;
  size_t words = unspaced / 2;
  const auto count_word = [&](std::string_view word) {
    if (!has_digit(word) && (has_any(word, is_letter) || has_any(word, is_wide))) ++words;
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

}  // namespace trodden::values
