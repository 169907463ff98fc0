#include "capture/replay/replayer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "capture/replay/value_matcher.hpp"
#include "trodden/support/json_leaves.hpp"

namespace trodden::capture {
namespace {

bool is_identical(const ModelRequest& left, const ModelRequest& right) {
  const auto same_value = [](const Json* a, const Json* b) { return same_json(*a, *b); };
  const auto same_field = [&](const auto& a, const auto& b) {
    return a.first == b.first && same_value(a.second, b.second);
  };
  return left.format == right.format && left.endpoint == right.endpoint &&
         std::equal(left.messages.rbegin(), left.messages.rend(), right.messages.rbegin(),
                    right.messages.rend(), same_value) &&
         std::equal(left.fields.begin(), left.fields.end(), right.fields.begin(), right.fields.end(),
                    same_field);
}

void add_exchange(SeenWords& words, const Exchange& exchange) {
  for (const Json* value : exchange.request.values()) words.add(*value);
  if (exchange.is_reply()) words.add(member(exchange.response, exchange.request.format->reply_key));
}

}  // namespace

Replayer::Replayer(const Recording& recording, const project::Rules& rules, const Recording& live)
    : recording_(recording),
      state_{rules, {recording, RunTime::from_text(live.time).value_or(RunTime::now())}} {
  for (const Exchange& exchange : recording_.exchanges) unused_.push_back(&exchange);
}

Replayer::Replayer(const Recording& recording, const project::Rules& rules,
                   const std::function<void(Json&)>& redact)
    : Replayer(recording, rules, Recording()) {
  state_.is_replay = true;
  ChangedValues redacted(recording_.pool, redact);
  for (Exchange& exchange : recording_.exchanges) exchange.request = redacted.applied_to(exchange.request);
}

const Exchange* Replayer::take(const ModelRequest& request) {
  // An exact match goes first: parallel branches may differ by nothing but a value that could be volatile.
  auto found = std::find_if(unused_.begin(), unused_.end(), [&](const Exchange* exchange) {
    return is_identical(exchange->request, request);
  });
  if (found == unused_.end()) {
    found = std::find_if(unused_.begin(), unused_.end(), [&](const Exchange* exchange) {
      if (exchange->request.messages.size() != request.messages.size()) return false;
      const RequestMatch match = match_requests(exchange->request, request, state_, 1);
      if (match.differences.empty()) learn(match);
      return match.differences.empty();
    });
  }
  if (found == unused_.end()) return nullptr;
  const Exchange* exchange = *found;
  unused_.erase(found);
  return exchange;
}

Replayer::Nearest Replayer::nearest(const ModelRequest& request) const {
  const std::set<const Exchange*> waiting(unused_.begin(), unused_.end());
  Nearest best;
  std::tuple<bool, bool, bool, size_t> best_distance;
  std::vector<const Exchange*> candidates(unused_.begin(), unused_.end());
  for (const Exchange& exchange : recording_.exchanges) {
    if (!waiting.contains(&exchange)) candidates.push_back(&exchange);
  }
  for (const Exchange* exchange : candidates) {
    const ModelRequest& recorded = exchange->request;
    const auto [fewer, more] = std::minmax({recorded.messages.size(), request.messages.size()});
    const size_t gap = more - fewer;
    const auto distance_at = [&](size_t differences) {
      return std::tuple{recorded.format != request.format || recorded.endpoint != request.endpoint,
                        differences > 0, !waiting.contains(exchange), differences + gap};
    };
    if (best.exchange != nullptr && distance_at(gap > 0 ? 1 : 0) >= best_distance) continue;
    RequestMatch match = match_requests(recorded, request, state_, std::numeric_limits<size_t>::max());
    const auto distance = distance_at(match.differences.size());
    if (best.exchange != nullptr && distance >= best_distance) continue;
    best = {exchange, std::move(match)};
    best_distance = distance;
  }
  return best;
}

void Replayer::take(const Nearest& nearest) {
  unused_.remove(nearest.exchange);
  learn(nearest.match);
}

void Replayer::learn(const RequestMatch& match) {
  state_.values.add_all(match.substitutions);
  state_.compared.insert(match.paired.begin(), match.paired.end());
}

Exchange Replayer::answer_of(const Exchange& recorded) const {
  Exchange answer = recorded;
  if (!answer.response.contains("base64")) state_.substitute(answer.response);
  state_.substitute(answer.stream);
  return answer;
}

void Replayer::pair(const Exchange& recorded, const Exchange& actual) {
  add_exchange(state_.recorded_words, recorded);
  add_exchange(state_.actual_words, actual);
  state_.call_ids.add(string_member(recorded.response, "id"), string_member(actual.response, "id"));
  if (state_.is_replay) {
    for_each_leaf(actual.response, [&](std::string_view key, const Json& leaf) {
      if (leaf.is_string() && holds_provider_id(key)) state_.call_ids.add(as_text(leaf), as_text(leaf));
    });
  }
  const providers::Parts was = recorded.reply().calls;
  const providers::Parts now = actual.reply().calls;
  for (size_t i = 0; i < std::min(was.size(), now.size()); ++i) {
    state_.call_ids.add(was[i].id, now[i].id);
    state_.tool_names[was[i].id] = was[i].name;
  }
}

std::string stale_message(const Replayer::Nearest& nearest, size_t request_number) {
  if (nearest.exchange == nullptr) {
    return "the agent called the model, and this case has no recording to answer from\n"
           "Make one with `trodden record --update` and capture on, or use --replay-or-live.";
  }
  const std::vector<RequestDifference>& differences = nearest.match.differences;
  constexpr std::string_view hint = "Run with --replay-or-live to ask the model, then `trodden approve`.";
  if (differences.empty()) {
    return fmt::format("model request {} is made more often than it was recorded\n{}", request_number, hint);
  }
  constexpr size_t most_shown = 3;
  std::string text = fmt::format("model request {} is not in the recording. From the nearest, it differs in",
                                 request_number);
  for (size_t i = 0; i < std::min(differences.size(), most_shown); ++i) {
    text += fmt::format("\n{}\n  - {}\n  + {}", differences[i].place, differences[i].before,
                        differences[i].after);
  }
  if (differences.size() > most_shown) text += fmt::format("\nand {} more", differences.size() - most_shown);
  return fmt::format("{}\n{} A value that changes on every run needs a `normalize` rule.", text, hint);
}

}  // namespace trodden::capture
