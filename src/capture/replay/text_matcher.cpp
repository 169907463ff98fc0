#include "capture/replay/text_matcher.hpp"

#include <algorithm>

#include "capture/replay/id_policy.hpp"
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

std::string substituted(const MatchState& state, std::string_view text, std::string_view key) {
  std::string replaced;
  for (const Segment& segment : segments_of(text, state.rules.normalize)) {
    const std::string* substitute = state.values.find(segment.text);
    replaced += substitute != nullptr && can_be_renamed(segment, key) ? *substitute : segment.text;
  }
  return replaced;
}

}  // namespace

void Substitutions::add(std::string_view recorded, std::string_view actual) {
  pairs_.emplace(recorded, actual);
  latest_[std::string(recorded)] = actual;
}

void Substitutions::add_all(const Substitutions& more) {
  pairs_.insert(more.pairs_.begin(), more.pairs_.end());
  for (const auto& [recorded, actual] : more.latest_) latest_[recorded] = actual;
}

bool Substitutions::pairs(std::string_view recorded, std::string_view actual) const {
  return pairs_.contains({std::string(recorded), std::string(actual)});
}

const std::string* Substitutions::find(std::string_view recorded) const {
  const auto found = latest_.find(recorded);
  return found == latest_.end() ? nullptr : &found->second;
}

void MatchState::substitute(Json& response, std::string_view key) const {
  if (values.empty() || key.starts_with("usage")) return;
  if (response.is_object()) {
    for (auto& [name, inner] : response.get_ref<Json::object_t&>()) substitute(inner, name);
  } else if (response.is_array()) {
    for (Json& inner : response) substitute(inner, key);
  } else if (response.is_string()) {
    response = substituted(*this, response.get_ref<const std::string&>(), key);
  } else if (as_number(response)) {
    const std::string text = substituted(*this, to_text(response), key);
    response = try_parse_json(text).value_or(text);
  }
}

std::optional<TextMatcher::Mismatch> TextMatcher::compare(std::string_view recorded, std::string_view actual,
                                                          std::string_view key, Origin origin) {
  const std::string alike =
      contains(recorded, redaction_mark) ? redacted_alike(recorded, actual) : std::string(actual);
  const std::vector<Segment> was = segments_of(recorded, state_.rules.normalize);
  const std::vector<Segment> now = segments_of(alike, state_.rules.normalize);
  in_text_ = {};
  for (size_t i = 0; i < std::max(was.size(), now.size()); ++i) {
    if (i < was.size() && i < now.size() &&
        (was[i].text == now[i].text || may_replace(was[i], now[i], key, origin))) {
      continue;
    }
    const Segment ours = i < was.size() ? was[i] : Segment{.before = recorded};
    const Segment theirs = i < now.size() ? now[i] : Segment{.before = alike};
    const auto mismatch =
        std::mismatch(ours.text.begin(), ours.text.end(), theirs.text.begin(), theirs.text.end());
    const auto shared =
        ours.kind == Segment::Kind::separator ? static_cast<size_t>(mismatch.first - ours.text.begin()) : 0;
    return Mismatch{ours.before.size() + shared, std::min(theirs.before.size() + shared, actual.size())};
  }
  found.add_all(in_text_);
  return std::nullopt;
}

bool TextMatcher::may_replace(const Segment& was, const Segment& now, std::string_view key, Origin origin) {
  if (was.kind == Segment::Kind::separator || now.kind == Segment::Kind::separator) return false;
  for (const Substitutions* known : all_substitutions()) {
    if (known->pairs(was.text, now.text) && can_be_renamed(was, key)) return true;
  }
  const bool by_rule = was.kind == Segment::Kind::normalized && now.kind == was.kind && was.rule == now.rule;
  const bool by_clock =
      was.kind == Segment::Kind::time && now.kind == was.kind && is_moved_time(was, now, key);
  // What the model copied from a prompt is replayed as it was, and so stays equal to the baseline.
  if (origin != Origin::tool_result) return by_rule || by_clock;
  if (!by_rule && !by_clock && !is_fresh_id(was, now, key)) return false;
  if (could_be_id(was, key)) in_text_.add(was.text, now.text);
  return true;
}

bool TextMatcher::is_moved_time(const Segment& was, const Segment& now, std::string_view key) const {
  return is_called_now(was, key) || (state_.clock.contains(was.text) && is_near_now(now.text, 2));
}

/// An id that echoes an argument, or has moved within the result, is in both runs, and so is not fresh.
bool TextMatcher::is_fresh_id(const Segment& was, const Segment& now, std::string_view key) const {
  if (!are_ids(was, now, key)) return false;
  if (std::ranges::any_of(all_substitutions(), [&](auto* known) { return known->find(was.text); }))
    return false;
  return !state_.actual_words.has(was.text, actual_) && !state_.recorded_words.has(now.text, recorded_);
}

}  // namespace trodden::capture
