#include "capture/replay/volatility.hpp"

#include <algorithm>

#include "capture/replay/identifiers.hpp"
#include "trodden/support/text.hpp"
#include "trodden/trajectory/redactor.hpp"

namespace trodden::capture {
namespace {

std::string_view take_until_space(std::string_view& text) {
  const size_t end = std::min(text.find_first_of(" \t\r\n"), text.size() - 1) + 1;
  return std::exchange(text, text.substr(std::min(end, text.size()))).substr(0, end);
}

/// `actual`, redacted wherever `recorded` is. A replay may lack the variable that made the secret known.
std::string redacted_alike(std::string_view recorded, std::string_view actual) {
  std::string alike;
  while (!recorded.empty() && !actual.empty()) {
    const std::string_view was = take_until_space(recorded);
    const std::string_view now = take_until_space(actual);
    const bool hidden =
        contains(was, redaction_mark) && glob_matches(replace_all(was, redaction_mark, "*"), now);
    alike += hidden ? was : now;
  }
  return alike.append(actual);
}

std::string with_stand_ins(const Evidence& evidence, std::string_view text, std::string_view key) {
  std::string replaced;
  for (const Piece& piece : pieces_of(text, evidence.rules.normalize)) {
    const std::string* stand_in = evidence.values.find(piece.text);
    replaced += stand_in != nullptr && can_be_renamed(piece, key) ? *stand_in : piece.text;
  }
  return replaced;
}

}  // namespace

void StandIns::add(std::string_view recorded, std::string_view actual) {
  pairs_.emplace(recorded, actual);
  latest_[std::string(recorded)] = actual;
}

void StandIns::add_all(const StandIns& more) {
  pairs_.insert(more.pairs_.begin(), more.pairs_.end());
  for (const auto& [recorded, actual] : more.latest_) latest_[recorded] = actual;
}

bool StandIns::pairs(std::string_view recorded, std::string_view actual) const {
  return pairs_.contains({std::string(recorded), std::string(actual)});
}

const std::string* StandIns::find(std::string_view recorded) const {
  const auto found = latest_.find(recorded);
  return found == latest_.end() ? nullptr : &found->second;
}

void Evidence::substitute(Json& response, std::string_view key) const {
  if (values.empty() || key.starts_with("usage")) return;
  if (response.is_object()) {
    for (auto& [name, inner] : response.get_ref<Json::object_t&>()) substitute(inner, name);
  } else if (response.is_array()) {
    for (Json& inner : response) substitute(inner, key);
  } else if (response.is_string()) {
    response = with_stand_ins(*this, response.get_ref<const std::string&>(), key);
  } else if (as_number(response)) {
    const std::string text = with_stand_ins(*this, to_text(response), key);
    response = try_parse_json(text).value_or(text);
  }
}

std::optional<TextMatcher::Parting> TextMatcher::compare(std::string_view recorded, std::string_view actual,
                                                         std::string_view key, Origin origin) {
  const std::string alike =
      contains(recorded, redaction_mark) ? redacted_alike(recorded, actual) : std::string(actual);
  const std::vector<Piece> was = pieces_of(recorded, evidence_.rules.normalize);
  const std::vector<Piece> now = pieces_of(alike, evidence_.rules.normalize);
  in_text_ = {};
  for (size_t i = 0; i < std::max(was.size(), now.size()); ++i) {
    if (i < was.size() && i < now.size() &&
        (was[i].text == now[i].text || stands_in(was[i], now[i], key, origin))) {
      continue;
    }
    const Piece ours = i < was.size() ? was[i] : Piece{.before = recorded};
    const Piece theirs = i < now.size() ? now[i] : Piece{.before = alike};
    const auto parting =
        std::mismatch(ours.text.begin(), ours.text.end(), theirs.text.begin(), theirs.text.end());
    const auto shared =
        ours.kind == Piece::Kind::filler ? static_cast<size_t>(parting.first - ours.text.begin()) : 0;
    return Parting{ours.before.size() + shared, std::min(theirs.before.size() + shared, actual.size())};
  }
  found.add_all(in_text_);
  return std::nullopt;
}

bool TextMatcher::stands_in(const Piece& was, const Piece& now, std::string_view key, Origin origin) {
  if (was.kind == Piece::Kind::filler || now.kind == Piece::Kind::filler) return false;
  for (const StandIns* known : all_stand_ins()) {
    if (known->pairs(was.text, now.text) && can_be_renamed(was, key)) return true;
  }
  const bool by_rule = was.kind == Piece::Kind::normalized && now.kind == was.kind && was.rule == now.rule;
  const bool by_clock = was.kind == Piece::Kind::time && now.kind == was.kind && is_moved_time(was, now, key);
  // What the model copied from a prompt is replayed as it was, and so stays equal to the baseline.
  if (origin != Origin::tool_result) return by_rule || by_clock;
  if (!by_rule && !by_clock && !is_fresh_id(was, now, key)) return false;
  if (could_be_id(was, key)) in_text_.add(was.text, now.text);
  return true;
}

bool TextMatcher::is_moved_time(const Piece& was, const Piece& now, std::string_view key) const {
  return is_called_now(was, key) || (evidence_.clock.contains(was.text) && is_near_now(now.text, 2));
}

/// An id that echoes an argument, or has moved within the result, is in both runs, and so is not fresh.
bool TextMatcher::is_fresh_id(const Piece& was, const Piece& now, std::string_view key) const {
  if (!are_ids(was, now, key)) return false;
  for (const StandIns* known : all_stand_ins()) {
    if (known->find(was.text) != nullptr) return false;
  }
  return !evidence_.actual_words.has(was.text, actual_) && !evidence_.recorded_words.has(now.text, recorded_);
}

}  // namespace trodden::capture
