#include "capture/replay/rewording.hpp"

#include <algorithm>

#include "trodden/support/json_leaves.hpp"
#include "trodden/support/text.hpp"

namespace trodden::capture {

void Rewording::add(const Json& recorded, const Json& live) {
  if (recorded.is_string() && live.is_string()) return add_texts(as_text(recorded), as_text(live));
  if (recorded.is_object() && live.is_object()) {
    for (const auto& [key, value] : recorded.get_ref<const Json::object_t&>()) add(value, member(live, key));
  } else if (recorded.is_array() && live.is_array()) {
    for (size_t i = 0; i < std::min(recorded.size(), live.size()); ++i) add(recorded[i], live[i]);
  }
}

void Rewording::add_texts(const std::string& recorded, const std::string& live) {
  constexpr size_t shortest_unmistakable = 8;
  if (live == recorded || live.size() < shortest_unmistakable) return;
  const auto escaped = [](const std::string& text) {
    const std::string quoted = to_text(text);
    return quoted.substr(1, quoted.size() - 2);
  };
  texts_.emplace_back(live, recorded);
  if (escaped(live) != live) texts_.emplace_back(escaped(live), escaped(recorded));
}

Json Rewording::undone(Json value) const {
  rewrite_leaves(value, [&](std::string_view, const Json& leaf) -> std::optional<Json> {
    if (!leaf.is_string()) return std::nullopt;
    std::string text = as_text(leaf);
    for (const auto& [live, recorded] : texts_) text = replace_all(text, live, recorded);
    return text;
  });
  return value;
}

}  // namespace trodden::capture
