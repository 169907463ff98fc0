// Compares two live runs, by replaying the requests of one against the recording of the other.
#include <fmt/format.h>

#include "capture/replay/replayer.hpp"
#include "trodden/capture/traffic.hpp"
#include "trodden/providers/transcript.hpp"

namespace trodden::capture {
namespace {

/// The parts of one kind in a reply, without their ids.
Json said_in(const Exchange& exchange, providers::Part::Kind kind) {
  Json said = Json::array();
  for (const providers::Part& part : exchange.turn().parts) {
    if (part.kind == kind) said.push_back(Json::array({part.name, providers::structured(part.value)}));
  }
  return said;
}

class RunComparison {
 public:
  RunComparison(const Json& recorded, const project::Rules& rules) : replayer_(recorded, rules) {}

  std::string first_cause(const Recording& live) {
    for (const Exchange& actual : live.exchanges) {
      ++number_;
      const Exchange* recorded = replayer_.take(actual.request);
      if (recorded == nullptr) {
        const Replayer::Nearest nearest = replayer_.nearest(actual.request);
        if (std::optional<std::string> cause = cause_in(nearest)) return *cause;
        replayer_.take(nearest);
        recorded = nearest.exchange;
      }
      if (!same_calls(*recorded, actual)) return sampling(number_);
    }
    if (first_reworded_ != 0) return sampling(first_reworded_);
    if (replayer_.unused() > 0) return "the agent made fewer model requests, after the same replies";
    return "nothing in the model traffic: look in the agent's own code, or in its last tool call";
  }

 private:
  static std::string sampling(size_t number) {
    return fmt::format("nothing but sampling: model request {} was the same, and its reply was not", number);
  }

  /// Nothing where the request differs only by repeating a reply that was worded differently.
  std::optional<std::string> cause_in(const Replayer::Nearest& nearest) const {
    using Kind = RequestDifference::Kind;
    const bool reworded = first_reworded_ != 0;
    for (const RequestDifference& difference : nearest.match.differences) {
      if (reworded && difference.kind == Kind::model_message) continue;
      // The next prompt may well be made from the reply.
      if (reworded && (difference.kind == Kind::user_message || difference.kind == Kind::length)) {
        return sampling(first_reworded_);
      }
      return fmt::format("{} (model request {}): {} → {}", difference.place, number_, difference.before,
                         difference.after);
    }
    if (nearest.match.differences.empty()) return fmt::format("model request {} is new", number_);
    return std::nullopt;
  }

  /// Whether the model chose the same tool calls. Notes a change of wording on the way.
  bool same_calls(const Exchange& recorded, const Exchange& actual) {
    using Kind = providers::Part::Kind;
    Exchange expected = recorded;
    expected.response = replayer_.response_of(recorded);
    replayer_.pair(recorded, actual);
    if (first_reworded_ == 0 &&
        !same_json(said_in(expected, Kind::assistant), said_in(actual, Kind::assistant))) {
      first_reworded_ = number_;
    }
    return same_json(said_in(expected, Kind::tool_call), said_in(actual, Kind::tool_call));
  }

  Replayer replayer_;
  size_t number_ = 0;
  size_t first_reworded_ = 0;
};

}  // namespace

std::string first_difference(const Json& recorded, const Json& live, const project::Rules& rules) {
  if (recorded.is_null() || live.is_null()) return "";
  return RunComparison(recorded, rules).first_cause(recording_from_json(live));
}

}  // namespace trodden::capture
