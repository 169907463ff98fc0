#include "trajectory/logged_values.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "trodden/support/characters.hpp"
#include "trodden/support/embedded_json.hpp"
#include "trodden/support/text.hpp"

namespace trodden {
namespace {

/// Each level reads its text again, so the limit keeps the work linear.
constexpr int deepest_value = 16;

/// The first `mark` outside quotes and brackets, or the end of the text.
size_t find_outermost(std::string_view text, char mark) {
  char quote = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == quote || c == '\n') quote = 0;
      if (c == '\\') ++at;
    } else if (c == mark && depth == 0) {
      return at;
    } else if (is_one_of(c, "\"'`")) {
      quote = c;
    } else if (is_one_of(c, "{[(")) {
      ++depth;
    } else if (is_one_of(c, "}])")) {
      --depth;
    }
  }
  return text.size();
}

/// The items between the bracket that opens the text and `closer`.
std::vector<std::string_view> items_within(std::string_view text, char closer) {
  text.remove_prefix(1);
  text = text.substr(0, find_outermost(text, closer));
  std::vector<std::string_view> items;
  while (!trim(text).empty()) {
    const size_t comma = find_outermost(text, ',');
    items.push_back(trim(text.substr(0, comma)));
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return items;
}

Json literal(std::string_view text) {
  const std::optional<Json> list = embedded_json("[" + std::string(text) + "]");
  return list && list->size() == 1 ? list->front() : Json();
}

Json logged_value(std::string_view text, int depth) {
  if (text.empty() || depth > deepest_value) return nullptr;
  if (text.front() == '{') {
    Json object = Json::object();
    for (const std::string_view item : items_within(text, '}')) {
      const size_t colon = find_outermost(item, ':');
      if (colon == item.size()) continue;
      const std::string_view key = trim(item.substr(0, colon));
      const Json quoted = literal(key);
      object[quoted.is_string() ? as_text(quoted) : std::string(key)] =
          logged_value(trim(item.substr(colon + 1)), depth + 1);
    }
    return object;
  }
  if (is_one_of(text.front(), "[(")) {
    Json list = Json::array();
    for (const std::string_view item : items_within(text, text.front() == '[' ? ']' : ')'))
      list.push_back(logged_value(item, depth + 1));
    return list;
  }
  const bool is_constructor = is_letter(text.front()) && text.ends_with(')') && contains(text, "(");
  Json value = literal(is_constructor ? text.substr(text.find('(')) : text);
  if (!is_constructor) return value;
  return value.size() == 1 && value.front().is_string() ? value.front() : Json();
}

}  // namespace

Json logged_object(std::string_view text) {
  std::optional<Json> whole = embedded_json(text);
  return whole ? std::move(*whole) : logged_value(text, 0);
}

}  // namespace trodden
