#include "capture/replay/vocabulary.hpp"

#include <algorithm>
#include <utility>

#include "capture/replay/identifiers.hpp"
#include "trodden/support/characters.hpp"

namespace trodden::capture {

void Vocabulary::add(const Json& value) {
  if (added_.insert(&value).second) unread_.push_back(&value);
}

void Vocabulary::add(const ModelRequest& request) {
  for (const auto& [key, value] : request.fields) add(*value);
  for (const Json* message : request.messages) add(*message);
}

bool Vocabulary::has(std::string_view word, const ModelRequest& request) const {
  for (const Json* value : std::exchange(unread_, {})) {
    said_.merge(words_of(value));
    by_value_.erase(value);
  }
  const auto holds = [&](const Json* value) {
    return !added_.contains(value) && words_of(value).contains(word);
  };
  return said_.contains(word) || std::any_of(request.messages.begin(), request.messages.end(), holds) ||
         std::any_of(request.fields.begin(), request.fields.end(),
                     [&](const auto& field) { return holds(field.second); });
}

Vocabulary::Words& Vocabulary::words_of(const Json* value) const {
  const auto [entry, is_new] = by_value_.try_emplace(value);
  Words& words = entry->second;
  if (!is_new) return words;
  for_each_text(*value, "", [&](std::string_view text, std::string_view key) {
    for (const Piece& piece : pieces_of(text, rules_.normalize)) {
      if (has_digit(piece.text) ? could_be_id(piece, key) : piece.kind == Piece::Kind::word)
        words.emplace(piece.text);
    }
  });
  return words;
}

}  // namespace trodden::capture
