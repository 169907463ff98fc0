#include "trodden/trajectory/redactor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "trajectory/key_shapes.hpp"
#include "trodden/support/text.hpp"

namespace trodden {
namespace {

constexpr size_t shortest_secret = 8;
constexpr double smallest_secret_number = 1e7;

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
  std::string quoted;
  bool in_string = false;
  for (std::string_view rest = redacted; !rest.empty();) {
    const bool is_bare_mark = !in_string && rest.starts_with(redaction_mark);
    const size_t length = is_bare_mark ? redaction_mark.size() : rest.front() == '\\' ? 2 : 1;
    if (rest.front() == '"') in_string = !in_string;
    quoted += is_bare_mark ? fmt::format("\"{}\"", redaction_mark) : std::string(rest.substr(0, length));
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return try_parse_json(quoted) ? quoted : redacted;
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
      // As it stands in JSON text, such as a logged request or a tool's result.
      const std::string quoted = to_text(secret);
      secrets.insert(quoted.substr(1, quoted.size() - 2));
    }
  }
  // Longest first, so that a secret that holds another goes whole.
  secrets_.assign(secrets.begin(), secrets.end());
  std::stable_sort(secrets_.begin(), secrets_.end(),
                   [](const auto& left, const auto& right) { return left.size() > right.size(); });
}

Redactor Redactor::relative_to(std::string folder) const {
  Redactor copy = *this;
  copy.folder_ = std::move(folder);
  return copy;
}

std::optional<std::string> Redactor::cleaned(std::string_view text) const {
  std::optional<std::string> changed;
  const auto become = [&](std::string next) { text = changed.emplace(std::move(next)); };
  if (!folder_.empty() && contains(text, folder_)) become(replace_all(text, folder_, "."));
  for (const std::string& secret : secrets_) {
    if (contains(text, secret)) become(replace_all(text, secret, redaction_mark));
  }
  if (std::optional<std::string> shapeless = without_key_shapes(text)) become(std::move(*shapeless));
  for (const Regex& pattern : patterns_) {
    if (pattern.found_in(text)) become(pattern.replace(text, redaction_mark));
  }
  return changed;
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
