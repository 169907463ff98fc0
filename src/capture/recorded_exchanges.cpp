#include "capture/recorded_exchanges.hpp"

#include <unordered_map>

#include "capture/credentials.hpp"
#include "capture/replay/segments.hpp"
#include "trodden/support/text.hpp"
#include "trodden/values/times.hpp"

namespace trodden::capture {
namespace {

constexpr size_t shortest_shared_text = 120;
constexpr size_t most_recorded_messages = 1'000'000;
constexpr std::string_view other_api = "other";

class RecordingWriter {
 public:
  RecordingWriter(const std::vector<Exchange>& exchanges, RunTime time)
      : exchanges_(exchanges), time_(time) {}

  Recording write() {
    for (; call_ < exchanges_.size(); ++call_) recording_.calls.push_back(write_call(exchanges_[call_]));
    return std::move(recording_);
  }

 private:
  struct Place {
    size_t call;
    size_t index;
  };

  RecordedCall write_call(const Exchange& exchange) {
    const ModelRequest& request = exchange.request;
    RecordedCall call{std::string(request.format != nullptr ? request.format->name : other_api),
                      request.format != nullptr ? "" : request.endpoint,
                      Json::object(),
                      exchange.status,
                      exchange.response,
                      exchange.abandoned,
                      exchange.waited_seconds,
                      exchange.stream,
                      exchange.overlap,
                      exchange.key_orders};
    for (const auto& [key, value] : request.fields) call.request[key] = written_once(value, "request", key);
    if (request.format != nullptr)
      call.request[request.format->conversation_key] = write_messages(request.messages);
    Json& response = call.response;
    // The Responses API sends these back with every reply.
    for (const char* key : {"instructions", "tools"}) {
      if (response.contains(key)) response[key] = written_once(echoes_.keep(response[key]), "response", key);
    }
    return call;
  }

  Json written_once(const Json* value, const char* side, const std::string& key) {
    if (const auto found = written_.find(value); found != written_.end()) return {{"$same", found->second}};
    note_time(*value);
    if (to_text(*value).size() >= shortest_shared_text) {
      written_.emplace(value, (Json::json_pointer("/calls") / call_ / side / key).to_string());
    }
    return *value;
  }

  Json write_messages(const std::vector<const Json*>& messages) {
    Json listed = Json::array();
    for (size_t i = 0; i < messages.size();) {
      const auto found = last_sent_.find(messages[i]);
      if (found == last_sent_.end()) {
        note_time(*messages[i]);
        listed.push_back(*messages[i++]);
        continue;
      }
      const auto [call, from] = found->second;
      const std::vector<const Json*>& earlier = exchanges_[call].request.messages;
      size_t count = 0;
      for (; i < messages.size() && from + count < earlier.size() && earlier[from + count] == messages[i];
           ++i)
        ++count;
      listed.push_back({{"$repeat", {{"call", call}, {"from", from}, {"count", count}}}});
    }
    for (size_t i = messages.size(); i-- > 0;) last_sent_.insert_or_assign(messages[i], Place{call_, i});
    return listed;
  }

  void note_time(const Json& value) {
    for_each_text(value, "", [&](std::string_view text, std::string_view) {
      if (recording_.time.empty() && values::time_pattern().found_in(text)) recording_.time = time_.text();
    });
  }

  const std::vector<Exchange>& exchanges_;
  RunTime time_;
  size_t call_ = 0;
  JsonPool echoes_;
  std::unordered_map<const Json*, std::string> written_;
  std::unordered_map<const Json*, Place> last_sent_;
  Recording recording_;
};

Json with_shared_members(Json object, const Recording& recording) {
  static const Regex call_prefix(R"(^/calls/\d{1,9}/(request|response)/)");
  if (!object.is_object()) return object;
  for (Json& value : object) {
    if (!value.contains("$same")) continue;
    const std::string pointer = string_member(value, "$same");
    if (!call_prefix.found_in(pointer)) throw wrong_member_type("$same", value["$same"]);
    const RecordedCall& call = recording.calls.at(std::stoul(pointer.substr(pointer.find('/', 1) + 1)));
    const Json& side = split(pointer, '/')[3] == "request" ? call.request : call.response;
    value = side.at(Json::json_pointer(call_prefix.replace(pointer, "/")));
  }
  return object;
}

std::vector<const Json*> with_repeats(const std::vector<const Json*>& listed,
                                      const std::vector<Exchange>& earlier) {
  std::vector<const Json*> messages;
  for (const Json* message : listed) {
    const Json& repeat = member(*message, "$repeat");
    if (repeat.is_null()) {
      messages.push_back(message);
      continue;
    }
    const auto call = repeat.at("call").get<size_t>();
    const auto from = repeat.at("from").get<size_t>();
    for (size_t i = 0, count = repeat.at("count").get<size_t>(); i < count; ++i) {
      if (call >= earlier.size() || from + i >= earlier[call].request.messages.size() ||
          messages.size() >= most_recorded_messages) {
        throw Error("it repeats messages that no earlier call has");
      }
      messages.push_back(earlier[call].request.messages[from + i]);
    }
  }
  return messages;
}

}  // namespace

RecordedExchanges::RecordedExchanges(const Recording& recording) {
  try {
    for (const RecordedCall& call : recording.calls) {
      const providers::WireFormat* format = providers::format_named(call.api);
      if (format == nullptr && call.api != other_api) throw wrong_member_type("api", call.api);
      Json asked = with_shared_members(call.request, recording);
      mask_credentials(asked, format);
      Exchange exchange{pooled_request(format, call.endpoint, std::move(asked), pool),
                        call.status,
                        with_shared_members(call.response, recording),
                        call.abandoned,
                        call.waited_seconds,
                        call.stream,
                        call.overlap,
                        call.key_orders};
      exchange.request.messages = with_repeats(exchange.request.messages, exchanges);
      exchange.turn();  // A damaged reply is better refused here than in the agent.
      exchanges.push_back(std::move(exchange));
    }
  } catch (const std::exception& damage) {
    throw damaged_recording(exchanges.size(), damage.what());
  }
}

Recording make_recording(const std::vector<Exchange>& exchanges, RunTime time) {
  return RecordingWriter(exchanges, time).write();
}

}  // namespace trodden::capture
