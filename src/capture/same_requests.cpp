// Whether a recording still stands for a live run, in which the model may have worded things otherwise.
#include <algorithm>
#include <unordered_map>

#include "capture/replayer.hpp"
#include "trodden/capture/traffic.hpp"
#include "trodden/providers/transcript.hpp"
#include "trodden/support/text.hpp"

namespace trodden::capture {
namespace {

/// The agent may pass on what the model wrote, so later requests are read with the recorded words in place.
class Rewording {
 public:
  /// Notes each text in which two values of one shape differ.
  void add(const Json& recorded, const Json& live) {
    if (recorded.is_string() && live.is_string()) return add_texts(as_text(recorded), as_text(live));
    if (recorded.is_object() && live.is_object()) {
      for (const auto& [key, value] : recorded.get_ref<const Json::object_t&>())
        add(value, member(live, key));
    } else if (recorded.is_array() && live.is_array()) {
      for (size_t i = 0; i < std::min(recorded.size(), live.size()); ++i) add(recorded[i], live[i]);
    }
  }

  /// A value is undone when first sent, so later replies cannot change what came before them.
  ModelRequest undone(ModelRequest request) {
    const auto replace = [&](const Json*& value) {
      const auto [known, is_new] = undone_.emplace(value, value);
      if (is_new && !texts_.empty()) known->second = pool_.keep(undone(*value));
      value = known->second;
    };
    for (auto& [key, value] : request.fields) replace(value);
    for (const Json*& message : request.messages) replace(message);
    return request;
  }

 private:
  void add_texts(const std::string& recorded, const std::string& live) {
    constexpr size_t shortest_unmistakable = 8;
    if (live == recorded || live.size() < shortest_unmistakable) return;
    const auto escaped = [](const std::string& text) {
      const std::string quoted = to_text(text);
      return quoted.substr(1, quoted.size() - 2);
    };
    texts_.emplace_back(live, recorded);
    if (escaped(live) != live) texts_.emplace_back(escaped(live), escaped(recorded));
  }

  Json undone(Json value) const {
    if (value.is_structured()) {
      for (Json& inner : value) inner = undone(std::move(inner));
    } else if (value.is_string()) {
      auto& text = value.get_ref<std::string&>();
      for (const auto& [live, recorded] : texts_) text = replace_all(text, live, recorded);
    }
    return value;
  }

  std::vector<std::pair<std::string, std::string>> texts_;  ///< Live, then recorded.
  std::unordered_map<const Json*, const Json*> undone_;
  JsonPool pool_;
};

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
    if (counterpart == nullptr) return false;
    Exchange expected = *counterpart;
    expected.response = replayer.response_of(*counterpart);
    replayer.pair(*counterpart, actual);
    const Reply was = reply_in(expected);
    const Reply now = reply_in(actual);
    // The model took another path, of which the recording says nothing.
    if (was.tools != now.tools) return true;
    rewording.add(was.text, now.text);
    rewording.add(was.arguments, now.arguments);
    was_reworded = was_reworded || was.text != now.text || !same_json(was.arguments, now.arguments);
  }
  return replayer.unused() == 0;
}

}  // namespace trodden::capture
