#include "trodden/support/embedded_json.hpp"

#include <algorithm>

#include "trodden/support/text.hpp"

namespace trodden {
namespace {

/// Moves a Python string literal from the front of `repr` to `json`.
void translate_python_string(std::string_view& repr, std::string& json) {
  const char quote = repr.front();
  json += '"';
  size_t at = 1;
  for (; at < repr.size() && repr[at] != quote; ++at) {
    if (repr[at] != '\\' || at + 1 == repr.size()) {
      json += repr[at] == '"' ? "\\\"" : repr.substr(at, 1);
      continue;
    }
    const char escape = repr[++at];
    if (escape == 'x') {
      json += "\\u00";
    } else {
      json += escape == '\'' ? "'" : repr.substr(at - 1, 2);
    }
  }
  if (at < repr.size()) json += '"';
  repr.remove_prefix(std::min(at + 1, repr.size()));
}

/// What is not a literal stays as it is, so that the result does not parse.
std::string json_from_python(std::string_view repr) {
  std::string json;
  const auto translate = [&](std::string_view python, std::string_view word) {
    if (!repr.starts_with(python)) return false;
    json += word;
    repr.remove_prefix(python.size());
    return true;
  };
  while (!repr.empty()) {
    if (repr.front() == '\'' || repr.front() == '"') {
      translate_python_string(repr, json);
    } else if (!translate("True", "true") && !translate("False", "false") && !translate("None", "null") &&
               !translate("(", "[") && !translate(",)", "]") && !translate(")", "]")) {
      translate(repr.substr(0, 1), repr.substr(0, 1));
    }
  }
  return json;
}

}  // namespace

std::optional<Json> embedded_json(std::string_view text) {
  text = trim(text);
  const bool is_bracketed =
      (text.starts_with('{') && text.ends_with('}')) || (text.starts_with('[') && text.ends_with(']'));
  if (!is_bracketed) return std::nullopt;
  if (std::optional<Json> parsed = try_parse_json(text)) return parsed;
  return try_parse_json(json_from_python(text));
}

}  // namespace trodden
