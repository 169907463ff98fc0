// Whether a recording still stands for a live run, in which the model may have worded things otherwise.
#include <algorithm>

#include "capture/replay/other_path.hpp"
#include "capture/replay/replayer.hpp"
#include "capture/replay/rewording.hpp"
#include "trodden/capture/traffic.hpp"
#include "trodden/providers/transcript.hpp"
#include "trodden/support/text.hpp"

namespace trodden::capture {
namespace {

struct Reply {
  std::string text;
  std::vector<std::string> tools;
  Json arguments = Json::array();
};

Reply reply_in(const Exchange& exchange) {
  Reply reply;
  for (const providers::Part& part : exchange.turn().parts) {
    if (part.kind == providers::Part::Kind::assistant) reply.text += as_text(part.value);
    if (part.kind != providers::Part::Kind::tool_call) continue;
    reply.tools.push_back(part.name);
    reply.arguments.push_back(providers::structured(part.value));
  }
  return reply;
}

/// Other calls, or the same in another order.
bool is_another_path(const Reply& was, const Reply& now) {
  if (was.tools != now.tools) return true;
  for (size_t i = 0; i < now.arguments.size(); ++i) {
    const auto is_equal = [&](const Json& arguments) { return same_json(arguments, now.arguments[i]); };
    if (!is_equal(was.arguments[i]) && std::any_of(was.arguments.begin(), was.arguments.end(), is_equal))
      return true;
  }
  return false;
}

/// The exchange that the request matches, or from which it differs only in the model's own earlier words.
const Exchange* take_counterpart(Replayer& replayer, const ModelRequest& request, bool was_reworded) {
  if (const Exchange* recorded = replayer.take(request)) return recorded;
  if (!was_reworded) return nullptr;
  const Replayer::Nearest nearest = replayer.nearest(request);
  const std::vector<RequestDifference>& differences = nearest.match.differences;
  const auto is_the_models = [](const RequestDifference& difference) {
    return difference.kind == RequestDifference::Kind::model_message;
  };
  if (differences.empty() || !std::all_of(differences.begin(), differences.end(), is_the_models))
    return nullptr;
  replayer.take(nearest);
  return nearest.exchange;
}

size_t redactions_in(const Json& recording) {
  const std::string text = to_text(recording);
  return (text.size() - replace_all(text, redaction_mark, "").size()) / redaction_mark.size();
}

}  // namespace

void check_recording(const Json& recording) { recording_from_json(recording); }

bool same_requests(const Json& recorded, const Json& live, const project::Rules& rules) {
  // A new `redact` rule must reach the replies that are kept.
  if (recorded.is_null() || live.is_null() || redactions_in(live) > redactions_in(recorded)) return false;
  Replayer replayer(recorded, rules);
  const Recording run = recording_from_json(live);
  Rewording rewording;
  bool was_reworded = false;
  for (const Exchange& actual : run.exchanges) {
    const Exchange* counterpart = take_counterpart(replayer, rewording.undone(actual.request), was_reworded);
    if (counterpart == nullptr || (counterpart->abandoned && !actual.abandoned)) return false;
    Exchange expected = *counterpart;
    expected.response = replayer.response_of(*counterpart);
    replayer.pair(*counterpart, actual);
    const Reply was = reply_in(expected);
    const Reply now = reply_in(actual);
    if (is_another_path(was, now)) return agree_where_paths_meet(recording_from_json(recorded), run, rules);
    rewording.add(was.text, now.text);
    rewording.add(was.arguments, now.arguments);
    was_reworded = was_reworded || was.text != now.text || !same_json(was.arguments, now.arguments);
  }
  return replayer.unused() == 0;
}

}  // namespace trodden::capture
