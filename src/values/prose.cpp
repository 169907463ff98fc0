#include "trodden/values/prose.hpp"

#include <algorithm>
#include <utility>

#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"
#include "trodden/values/ids.hpp"
#include "trodden/values/words.hpp"

namespace trodden::values {
namespace {

/// Enough of a text to tell code from prose.
constexpr size_t sample_length = 2000;

std::string sample_of(std::string_view text) { return valid_utf8(trim(text).substr(0, sample_length)); }

/// Settings, a table or a list: lines such as `port: 80`, `ann,3,true` or `numpy`.
bool is_data(std::string_view text) {
  static const Regex record(
      R"(^\s*(- )?[a-z_][\w.-]*:( \S+)?\s*$|^\s*\[[\w.]+\]\s*$|\S[,\t]\S.*[,\t]\S|^[a-z]\S*[^\s.,!?]$)");
  const std::vector<std::string_view> lines = split_lines(text);
  const auto records =
      std::ranges::count_if(lines, [](std::string_view line) { return record.found_in(line); });
  return lines.size() > 1 && records * 2 > std::ssize(lines);
}

/// Mostly small letters, as a sentence has and an address or a name has not.
bool is_sentence(std::string_view text) {
  constexpr size_t fewest_words = 6;
  const std::vector<std::string_view> words = split(text, ' ');
  const auto small = std::ranges::count_if(
      words, [](std::string_view word) { return !word.empty() && is_lower(word.front()); });
  return words.size() >= fewest_words && small * 2 > std::ssize(words);
}

/// A message without what looks like code and yet belongs in prose: the tags of an HTML mail, a commit
/// message's `fix(auth):`, a quoted name, and an opening such as "make sure".
std::string without_markup(std::string_view text) {
  static const Regex markup(
      R"(</?(p|br|b|i|u|a|em|strong|div|span|ul|ol|li|h[1-6]|html|body)(\s[^<>]*)?/?>|^[a-z]+\([\w./-]+\)!?: |)"
      R"((?<!`)`[^`\n]+`(?!`)|(?<=[a-z] )[\w.]+\(\)(?= [a-z]|[.,]?$)|^(make sure|let (me|us|them))\b)");
  return markup.replace(text, " ");
}

}  // namespace

bool is_writing_sql(std::string_view text) {
  static const Regex statement(
      R"((?i)(^|[;()\n]|\*/)[ \t\r]*+(insert\s+(or\s+\w+\s+|ignore\s+)?into|replace\s+into|merge\s+into|)"
      R"(delete\s+(\w+\s+)?from|update\s+\S+\s+(\w+\s+){0,2}set\s|truncate\s+(table|\S+(,\s*\S+)*\s*(;|$))|(?-i:CALL)\s+[\w.]+\(|)"
      R"((drop|alter|create)\s+(or\s+replace\s+|unique\s+|temp\w*\s+|materialized\s+)?)"
      R"((table|index|view|database|schema|function|procedure|trigger)\s|(?-i:(DROP|ALTER|CREATE)\s+(USER|ROLE))\s|)"
      R"((grant|revoke)\s+(all|select|insert|update|delete)\b|mutation\s*\w*\s*[({]|)"
      R"((create|merge)\s*\(\w*:|detach\s+delete\s|(?-i:DELETE)\s+\w+\s*(;|$)|set\s+\w+\.\w+\s*=))");
  return contains(text, " ") && statement.found_in(valid_utf8(trim(text)));
}

bool is_code(std::string_view key, std::string_view text) {
  static const Regex syntax(
      R"(^(?i:select\s[\s\S]*\sfrom\s+\S+\s*($|;|\w+\s+)?(where|join|order|group|limit|$))|^SELECT\s|)"
      R"(^(?i:with\s+\w+\s+as\s*\()|```|[{}]|&&|\|\||(?m:;$)|\w\(\)|\w\([^s)]|[ \t]--?[a-z]|</\w+>|)"
      R"((^|\s)[\w.]+\s?[<>!=]?=\s?\S|^/[a-z][\w-]* | \* \* |(?m:^\s*(return \S+ [-+*/%] |(if|elif|while|for) .*:$)))");
  // A search with operators, or a database's command: `from:ann is:read`, `VACUUM orders`.
  static const Regex query_syntax(R"(\w:[^\s/]|^[A-Z]{3,} )");
  const std::string sample = sample_of(text);
  const std::string_view first_word = std::string_view(sample).substr(0, sample.find(' '));
  if (!has_any(sample, is_space)) return false;
  return ends_in_word_of(key, known_words().code_key) || known_words().command.contains(first_word) ||
         is_writing_sql(sample) || syntax.found_in(sample) ||
         (ends_in_word_of(key, {"query"}) && query_syntax.found_in(sample));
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

bool is_prose_key(std::string_view key) {
  return ends_in_word_of(key, known_words().message_key) || ends_in_word_of(key, known_words().remark_key);
}

bool is_composed(std::string_view key, std::string_view text) {
  const bool has_spaces = has_any(trim(text), is_space);
  if (!has_spaces && !has_any(text, is_wide)) return false;
  const Words& known = known_words();
  const std::string sample = sample_of(text);
  if (is_prose_key(key)) {
    if (!has_spaces) return is_prose(key, text);
  } else if (!is_sentence(sample) || ends_in_word_of(key, known.target_key) ||
             ends_in_word_of(key, known.id_key) || ends_in_word_of(key, known.exact_key)) {
    return false;
  }
  const std::string words = is_prose_key(key) ? without_markup(sample) : sample;
  return !trim(words).empty() && !is_code(key, words) && !is_data(sample);
}

bool names_source_file(std::string_view key, std::string_view text) {
  static const WordSet path_keys{"path", "file", "filename", "filepath"};
  static const Regex path(R"(^(?!https?:)\S*/[\w.-]+\.[a-z]{1,4}$)");
  if (has_any(text, is_space) || is_id_key(key)) return false;
  if (!has_word_of(key, path_keys) && !(contains(text, "/") && path.found_in(valid_utf8(text)))) return false;
  return !known_words().document_extension.contains(ascii_lower(text.substr(text.rfind('.') + 1)));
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
