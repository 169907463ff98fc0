#include "capture/replay/seen_words.hpp"

#include <algorithm>
#include <utility>

#include "capture/replay/id_policy.hpp"
#include "trodden/support/characters.hpp"

namespace trodden::capture {

void SeenWords::add(const Json& value) {
  if (added_.insert(&value).second) unread_.push_back(&value);
}

bool SeenWords::has(std::string_view word, const ModelRequest& request) const {
  for (const Json* value : std::exchange(unread_, {})) {
    said_.merge(words_of(value));
    by_value_.erase(value);
  }
  return said_.contains(word) || std::ranges::any_of(request.values(), [&](const Json* value) {
           return !added_.contains(value) && words_of(value).contains(word);
         });
}

SeenWords::Words& SeenWords::words_of(const Json* value) const {
  const auto [entry, is_new] = by_value_.try_emplace(value);
  Words& words = entry->second;
  if (!is_new) return words;
  for_each_text(*value, "", [&](std::string_view text, std::string_view key) {
    for (const Segment& segment : segments_of(text, rules_.normalize)) {
      if (has_digit(segment.text) ? could_be_id(segment, key) : segment.kind == Segment::Kind::word)
        words.emplace(segment.text);
    }
  });
  return words;
}

}  // namespace trodden::capture
