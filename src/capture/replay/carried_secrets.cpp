#include "capture/replay/carried_secrets.hpp"

#include <algorithm>

#include "trodden/support/json_leaves.hpp"
#include "trodden/support/text.hpp"
#include "trodden/trajectory/redactor.hpp"

namespace trodden::capture {
namespace {

constexpr const char* places_key = "$secrets";
constexpr std::string_view blanks = " \t\r\n";

/// The text of each scalar, which is empty for all but strings.
std::vector<std::string_view> texts_in(const Json& value) {
  std::vector<std::string_view> texts;
  for_each_leaf(value, [&](std::string_view /*key*/, const Json& leaf) {
    texts.push_back(leaf.is_string() ? std::string_view(leaf.get_ref<const std::string&>()) : "");
  });
  return texts;
}

std::vector<TextSpan> marks_in(std::string_view text) {
  std::vector<TextSpan> marks;
  for (size_t at = text.find(redaction_mark); at != text.npos; at = text.find(redaction_mark, at + 1))
    marks.push_back({at, at + redaction_mark.size()});
  return marks;
}

/// What each mark stands for. All are empty where the texts differ in more than that.
std::vector<std::string_view> hidden_in(std::string_view original, std::string_view redacted) {
  const std::vector<TextSpan> marks = marks_in(redacted);
  std::vector<std::string_view> hidden;
  if (marks.empty()) return hidden;
  size_t at = marks.front().begin;
  if (!original.starts_with(redacted.substr(0, at))) return std::vector<std::string_view>(marks.size());
  for (size_t i = 0; i < marks.size(); ++i) {
    const bool is_last = i + 1 == marks.size();
    const std::string_view after =
        redacted.substr(marks[i].end, is_last ? redacted.npos : marks[i + 1].begin - marks[i].end);
    const size_t end = is_last ? original.rfind(after) : original.find(after, at + 1);
    if (end == original.npos || end <= at) return std::vector<std::string_view>(marks.size());
    hidden.push_back(original.substr(at, end - at));
    at = end + after.size();
  }
  return hidden;
}

std::vector<TextSpan> words_in(std::string_view text) {
  std::vector<TextSpan> words;
  for (size_t begin = 0; begin <= text.size(); begin = words.back().end + 1)
    words.push_back({begin, std::min(text.find_first_of(blanks, begin), text.size())});
  return words;
}

Json place_in(const Json& value, const Json& name, std::string_view secret) {
  const std::vector<std::string_view> texts = texts_in(value);
  for (size_t leaf = 0; leaf < texts.size(); ++leaf) {
    const size_t begin = texts[leaf].find(secret);
    if (begin == std::string_view::npos) continue;
    const size_t end = begin + secret.size();
    const std::vector<TextSpan> words = words_in(texts[leaf]);
    const auto first = std::ranges::lower_bound(words, begin, {}, &TextSpan::end);
    const auto last = std::ranges::lower_bound(words, end, {}, &TextSpan::end);
    return Json::array(
        {name, leaf, first - words.begin(), begin - first->begin, last - words.begin(), last->end - end});
  }
  return nullptr;
}

Json place_of(std::string_view secret, const ModelRequest& request) {
  Json place;
  if (secret.empty() || secret == redaction_mark) return place;
  for (size_t i = 0; place.is_null() && i < request.messages.size(); ++i)
    place = place_in(*request.messages[i], i, secret);
  for (const auto& [name, value] : request.fields) {
    if (place.is_null()) place = place_in(*value, name, secret);
  }
  return place;
}

/// The mark, where the request has no such place.
std::string_view text_at(const Json& place, const ModelRequest& request) {
  if (!place.is_array() || place.size() != 6) return redaction_mark;
  const auto number = [&](size_t i) {
    return place[i].is_number_integer() ? place[i].get<size_t>() : blanks.npos;
  };
  const auto field = request.fields.find(as_text(place[0]));
  const Json* value = field != request.fields.end() ? field->second : nullptr;
  if (number(0) < request.messages.size()) value = request.messages[number(0)];
  if (value == nullptr) return redaction_mark;
  const std::vector<std::string_view> texts = texts_in(*value);
  if (number(1) >= texts.size()) return redaction_mark;
  const std::vector<TextSpan> words = words_in(texts[number(1)]);
  if (number(2) > number(4) || number(4) >= words.size()) return redaction_mark;
  const size_t begin = words[number(2)].begin;
  const size_t length = words[number(4)].end - begin;
  if (number(3) >= length || number(5) >= length - number(3)) return redaction_mark;
  return texts[number(1)].substr(begin + number(3), length - number(3) - number(5));
}

}  // namespace

void note_secret_places(const Exchange& live, Json& redacted) {
  if (!live.is_reply() || !redacted.is_object()) return;
  const std::vector<std::string_view> before = texts_in(live.response);
  const std::vector<std::string_view> after = texts_in(redacted);
  if (before.size() != after.size()) return;
  std::map<std::string_view, Json> known;
  Json places = Json::array();
  for (size_t i = 0; i < after.size(); ++i) {
    for (const std::string_view secret : hidden_in(before[i], after[i])) {
      const auto [entry, is_new] = known.try_emplace(secret);
      if (is_new) entry->second = place_of(secret, live.request);
      places.push_back(entry->second);
    }
  }
  if (std::ranges::any_of(known, [](const auto& entry) { return !entry.second.is_null(); }))
    redacted[places_key] = std::move(places);
}

void carry_secrets(Exchange& replayed, const std::function<void(Json&)>& redact) {
  if (!replayed.is_reply() || !replayed.response.contains(places_key)) return;
  const Json places = std::move(replayed.response[places_key]);
  replayed.response.erase(places_key);
  if (!places.is_array()) return;
  Json filled = replayed.response;
  size_t next = 0;
  rewrite_leaves(filled, [&](std::string_view /*key*/, const Json& leaf) -> std::optional<Json> {
    if (!leaf.is_string()) return std::nullopt;
    const auto& text = leaf.get_ref<const std::string&>();
    return std::optional<Json>(
        std::in_place, replace_spans(text, marks_in(text), [&](std::string_view mark) {
          const size_t index = next++;
          return std::string(index < places.size() ? text_at(places[index], replayed.request) : mark);
        }));
  });
  Json hidden_again = filled;
  redact(hidden_again);
  if (next == places.size() && same_json(hidden_again, replayed.response))
    replayed.response = std::move(filled);
}

}  // namespace trodden::capture
