#include "capture/replay/other_path.hpp"

#include <algorithm>
#include <list>

#include "capture/replay/request_matcher.hpp"
#include "capture/replay/rewording.hpp"
#include "capture/replay/value_matcher.hpp"
#include "trodden/providers/transcript.hpp"
#include "trodden/support/text.hpp"

namespace trodden::capture {
namespace {

struct AnsweredCall {
  std::string name;
  Json arguments;
  Json result;
  const Json* message;          ///< The message that holds the result and nothing else, or null.
  const ModelRequest* request;  ///< The first request that holds the result.
};

/// What a run's traffic holds, whatever the order.
class RunContents {
 public:
  explicit RunContents(const RecordedExchanges& run) {
    for (const Exchange& exchange : run.exchanges) {
      if (exchange.request.format == nullptr) continue;
      add_request(exchange.request);
      const Reply reply = exchange.reply();
      open_.insert(open_.end(), reply.calls.begin(), reply.calls.end());
      if (reply.calls.empty()) answers.push_back(reply.text);
    }
  }

  std::vector<ModelRequest> inputs;  ///< Each holds the settings of a request, or one prompt.
  std::vector<AnsweredCall> calls;
  Json answers = Json::array();

 private:
  using Part = providers::Part;

  void add_request(const ModelRequest& request) {
    ModelRequest settings{.format = request.format, .fields = request.fields};
    settings.fields.erase(std::string(request.format->continues_key));
    if (std::find(inputs.begin(), inputs.end(), settings) == inputs.end()) inputs.push_back(settings);
    for (size_t i = 0; i < request.messages.size(); ++i) {
      if (seen_.emplace(i, request.messages[i]).second) add_message(request.messages[i], request);
    }
  }

  void add_message(const Json* message, const ModelRequest& request) {
    providers::Parts parts;
    request.format->read_message(*message, parts);
    const auto is_prompt = [](const Part& part) {
      return part.kind == Part::Kind::system || part.kind == Part::Kind::user;
    };
    if (!parts.empty() && std::all_of(parts.begin(), parts.end(), is_prompt))
      inputs.push_back({.format = request.format, .messages = {message}});
    for (const Part& part : parts) {
      if (part.kind != Part::Kind::tool_result) continue;
      const auto call = std::find_if(open_.begin(), open_.end(), [&](const Part& open) {
        return open.id.empty() || part.id.empty() ? open.name == part.name : open.id == part.id;
      });
      if (call == open_.end()) continue;
      calls.push_back({call->name, providers::structured(call->value), part.value,
                       parts.size() == 1 ? message : nullptr, &request});
      open_.erase(call);
    }
  }

  std::set<std::pair<size_t, const Json*>> seen_;
  std::list<Part> open_;
};

Json without_prose(Json value) {
  if (value.is_string() && contains(value.get_ref<const std::string&>(), " ")) return " ";
  if (value.is_structured()) {
    for (Json& inner : value) inner = without_prose(std::move(inner));
  }
  return value;
}

class PathComparison {
 public:
  PathComparison(const RecordedExchanges& recorded, const RecordedExchanges& live,
                 const project::Rules& rules, const DateMatcher& dates)
      : was_(recorded), now_(live), state_{rules, dates} {
    for (const AnsweredCall& call : was_.calls) unpaired_.push_back(&call);
  }

  bool agree() {
    const auto agrees = [&](const AnsweredCall& call) { return result_agrees(call); };
    if (!std::all_of(now_.calls.begin(), now_.calls.end(), agrees)) return false;
    rewording_.add(was_.answers, now_.answers);
    return std::all_of(now_.inputs.begin(), now_.inputs.end(), [&](const ModelRequest& input) {
      return is_recorded(input) || is_recorded(rewording_.undone(input));
    });
  }

 private:
  bool is_recorded(const ModelRequest& input) const {
    return std::any_of(was_.inputs.begin(), was_.inputs.end(), [&](const ModelRequest& recorded) {
      return recorded.messages.size() == input.messages.size() &&
             match_requests(recorded, input, state_, 1).differences.empty();
    });
  }

  /// Whether the recorded run got a like result for this call, or never made it.
  bool result_agrees(const AnsweredCall& now) {
    state_.actual_words.add(now.arguments);
    std::vector<const AnsweredCall*> equal;
    std::vector<const AnsweredCall*> reworded;
    for (const AnsweredCall* was : unpaired_) {
      if (was->name != now.name) continue;
      Json expected = was->arguments;
      state_.substitute(expected);
      if (same_json(expected, now.arguments)) equal.push_back(was);
      if (same_json(without_prose(expected), without_prose(now.arguments))) reworded.push_back(was);
    }
    for (const AnsweredCall* was : equal.empty() ? reworded : equal) {
      if (equal.empty()) rewording_.add(was->arguments, now.arguments);
      if (pair_results(*was, now)) return true;
    }
    return reworded.empty();
  }

  bool pair_results(const AnsweredCall& was, const AnsweredCall& now) {
    state_.recorded_words.add(was.arguments);
    ValueMatcher values(state_, *was.request, *now.request);
    const std::optional<ValueDifference> difference =
        was.message != nullptr && now.message != nullptr
            ? values.compare_envelope(*was.message, rewording_.undone(*now.message), "", Origin::tool_result)
            : values.compare_data(was.result, rewording_.undone(now.result), Origin::tool_result);
    if (difference) return false;
    state_.values.add_all(values.found());
    unpaired_.remove(&was);
    return true;
  }

  const RunContents was_;
  const RunContents now_;
  MatchState state_;
  Rewording rewording_;
  std::list<const AnsweredCall*> unpaired_;
};

}  // namespace

bool agree_where_paths_meet(const RecordedExchanges& recorded, const RecordedExchanges& live,
                            const project::Rules& rules, const DateMatcher& dates) {
  return PathComparison(recorded, live, rules, dates).agree();
}

}  // namespace trodden::capture
