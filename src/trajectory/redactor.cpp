#include "trodden/trajectory/redactor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "trajectory/escapes.hpp"
#include "trajectory/key_shapes.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden {
namespace {

constexpr size_t shortest_secret = 8;
constexpr double smallest_secret_number = 1e7;
/// JSON text in JSON text has two layers of escapes. The limit keeps the search linear.
constexpr int most_escape_layers = 8;

bool is_secret_name(const std::string& name) {
  constexpr auto endings =
      std::to_array<std::string_view>({"apikey", "token", "secret", "secrets", "password", "passwd",
                                       "passphrase", "credential", "credentials"});
  constexpr auto words =
      std::to_array<std::string_view>({"key", "keys", "pass", "pwd", "pat", "authorization"});
  // TOKEN_URL and KEY_FILE say where a secret is, and their values turn up in honest arguments.
  constexpr auto pointers = std::to_array<std::string_view>(
      {"file", "path", "dir", "url", "uri", "endpoint", "name", "type", "header", "prefix", "limit"});

  const std::string lower = ascii_lower(name);
  const std::vector<std::string_view> parts = split(lower, '_');
  if (lower == "pwd" || parts.empty() || std::count(pointers.begin(), pointers.end(), parts.back()) > 0) {
    return false;
  }
  return parts.back() == "auth" || std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
           return std::count(words.begin(), words.end(), part) > 0 ||
                  std::any_of(endings.begin(), endings.end(),
                              [part](auto end) { return part.ends_with(end); });
         });
}

/// Where a number in JSON text was redacted, quotes its mark, so that a replayed agent can still parse it.
std::string kept_parsable(std::string_view original, std::string redacted) {
  if (original.find_first_of("{[") != 0 || try_parse_json(redacted) || !try_parse_json(original))
    return redacted;
  std::vector<TextSpan> bare_marks;
  for_each_outside_strings(redacted, [&](size_t at) {
    if (redacted.compare(at, redaction_mark.size(), redaction_mark) == 0)
      bare_marks.push_back({at, at + redaction_mark.size()});
  });
  const std::string quoted =
      replace_spans(redacted, bare_marks, [](std::string_view mark) { return to_text(mark); });
  return try_parse_json(quoted) ? quoted : redacted;
}

std::vector<TextSpan> with_overlaps_joined(std::vector<TextSpan> spans) {
  std::sort(spans.begin(), spans.end(),
            [](TextSpan left, TextSpan right) { return left.begin < right.begin; });
  std::vector<TextSpan> joined;
  for (const TextSpan span : spans) {
    if (joined.empty() || joined.back().end <= span.begin) joined.push_back(span);
    joined.back().end = std::max(joined.back().end, span.end);
  }
  return joined;
}

/// In "to:\nbob@shop.test", \w+@ also matches the n. Gives such an escape back, so that the text still
/// parses.
void spare_leading_escapes(std::string_view text, std::vector<TextSpan>& found,
                           const std::vector<TextSpan>& escaped) {
  auto next = escaped.begin();
  for (TextSpan& span : found) {
    while (next != escaped.end() && next->begin < span.begin) ++next;
    if (next == escaped.end()) return;
    if (span.begin == 0 || text[span.begin - 1] != '\\' || next->begin >= span.end) continue;
    const std::string_view escape = text.substr(span.begin - 1, next->begin - span.begin + 1);
    if (code_point_count(without_escapes(escape)) == 1) span.begin = next->begin;
  }
}

/// Where the secrets are, in order: in the text as it stands, and under each layer of escapes.
std::vector<TextSpan> find_secrets(std::string_view text, const std::vector<std::string>& values,
                                   const std::vector<Regex>& patterns, int layers = most_escape_layers) {
  std::vector<TextSpan> found = find_key_shapes(text);
  for (const std::string& value : values) {
    for (size_t at = text.find(value); at != text.npos; at = text.find(value, at + value.size()))
      found.push_back({at, at + value.size()});
  }
  for (const Regex& pattern : patterns) {
    for (const TextSpan match : pattern.find_all(text)) found.push_back(match);
  }
  if (found.size() > 1) found = with_overlaps_joined(std::move(found));
  if (layers == 0 || text.find('\\') == text.npos) return found;

  const std::string plain = without_escapes(text);
  if (plain.size() == text.size()) return found;
  std::vector<TextSpan> escaped = find_secrets(plain, values, patterns, layers - 1);
  if (escaped.empty()) return found;
  escaped = spans_as_escaped(text, std::move(escaped));
  spare_leading_escapes(text, found, escaped);
  found.insert(found.end(), escaped.begin(), escaped.end());
  return with_overlaps_joined(std::move(found));
}

}  // namespace

Redactor::Redactor(const std::vector<Environment>& environments, std::vector<Regex> patterns)
    : patterns_(std::move(patterns)) {
  std::set<std::string> secrets;
  for (const Environment& environment : environments) {
    for (const auto& [name, value] : environment) {
      const std::string secret(trim(value));
      if (secret.size() < shortest_secret || !is_secret_name(name)) continue;
      secrets.insert(secret);
      secrets.insert(valid_utf8(secret));
    }
  }
  secrets_.assign(secrets.begin(), secrets.end());
}

Redactor Redactor::relative_to(std::string folder) const {
  Redactor copy = *this;
  copy.folder_ = std::move(folder);
  return copy;
}

std::optional<std::string> Redactor::cleaned(std::string_view text) const {
  std::optional<std::string> changed;
  if (!folder_.empty() && contains(text, folder_)) text = changed.emplace(replace_all(text, folder_, "."));
  const std::vector<TextSpan> secrets = find_secrets(text, secrets_, patterns_);
  if (secrets.empty()) return changed;
  return replace_spans(text, secrets,
                       [](std::string_view /*secret*/) { return std::string(redaction_mark); });
}

std::string Redactor::redact(std::string_view text) const {
  std::optional<std::string> changed = cleaned(text);
  return changed ? std::move(*changed) : std::string(text);
}

void Redactor::redact_within(Json& value) const {
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    if (auto changed = cleaned(text)) value = kept_parsable(text, std::move(*changed));
  } else if (value.is_structured()) {
    for (Json& item : value) redact_within(item);
    if (value.is_object()) redact_keys(value);
  } else if (value.is_number_integer() || is_big_integer(value)) {
    if (std::abs(as_number(value).value_or(0)) < smallest_secret_number) return;
    if (auto changed = cleaned(to_text(value))) value = std::move(*changed);
  }
}

void Redactor::redact_keys(Json& object) const {
  auto& members = object.get_ref<Json::object_t&>();
  std::vector<std::pair<std::string, Json>> renamed;
  for (auto entry = members.begin(); entry != members.end();) {
    if (auto key = cleaned(entry->first)) {
      renamed.emplace_back(std::move(*key), std::move(entry->second));
      entry = members.erase(entry);
    } else {
      ++entry;
    }
  }
  // Keys that differed only in a secret are numbered, so that no value is lost.
  size_t number = 1;
  for (auto& [key, value] : renamed) {
    std::string unique = key;
    while (members.contains(unique)) unique = fmt::format("{} {}", key, ++number);
    members.emplace(std::move(unique), std::move(value));
  }
}

}  // namespace trodden
