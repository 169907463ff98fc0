#include "capture/recording.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "capture/credentials.hpp"
#include "capture/replay/text_pieces.hpp"

namespace trodden::capture {
namespace {

constexpr int recording_format = 1;
constexpr size_t shortest_shared_text = 120;
constexpr size_t most_recorded_messages = 1'000'000;
constexpr std::string_view other_api = "other";

class RecordingWriter {
 public:
  explicit RecordingWriter(const std::vector<Exchange>& exchanges) : exchanges_(exchanges) {}

  Json write() {
    Json stored = {{"format", recording_format}, {"calls", Json::array()}};
    for (; call_ < exchanges_.size(); ++call_) stored["calls"].push_back(write_call(exchanges_[call_]));
    if (!clock_.empty()) stored["clock"] = clock_;
    return stored;
  }

 private:
  struct Place {
    size_t call;
    size_t index;
  };

  Json write_call(const Exchange& exchange) {
    const ModelRequest& request = exchange.request;
    Json call = {{"api", request.format != nullptr ? request.format->name : other_api}};
    if (request.format == nullptr) call["endpoint"] = request.endpoint;
    Json& asked = call["request"] = Json::object();
    for (const auto& [key, value] : request.fields) asked[key] = written_once(value, "request", key);
    if (request.format != nullptr) asked[request.format->conversation_key] = write_messages(request.messages);
    if (exchange.status != 200) call["status"] = exchange.status;
    if (exchange.abandoned) call.update({{"abandoned", true}, {"waited_seconds", exchange.waited_seconds}});
    Json& response = call["response"] = exchange.response;
    // The Responses API sends these back with every reply.
    for (const char* key : {"instructions", "tools"}) {
      if (response.contains(key)) response[key] = written_once(echoes_.keep(response[key]), "response", key);
    }
    return call;
  }

  Json written_once(const Json* value, const char* side, const std::string& key) {
    if (const auto found = written_.find(value); found != written_.end()) return {{"$same", found->second}};
    note_clock(*value);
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
        note_clock(*messages[i]);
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

  void note_clock(const Json& value) {
    for_each_text(value, "", [&](std::string_view text, std::string_view) {
      for (const Piece& piece : pieces_of(text, {})) {
        if (piece.kind == Piece::Kind::time && is_near_now(piece.text, 1)) clock_.emplace(piece.text);
      }
    });
  }

  const std::vector<Exchange>& exchanges_;
  size_t call_ = 0;
  JsonPool echoes_;
  std::unordered_map<const Json*, std::string> written_;
  std::unordered_map<const Json*, Place> last_sent_;
  std::set<std::string> clock_;
};

Json with_shared_members(Json object, const Json& stored) {
  if (!object.is_object()) return object;
  for (Json& value : object) {
    if (value.contains("$same")) value = stored.at(Json::json_pointer(string_member(value, "$same")));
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

Exchange read_call(const Json& call, const Json& stored, Recording& recording) {
  const std::string api = string_member(call, "api");
  const providers::WireFormat* format = providers::format_named(api);
  if (format == nullptr && api != other_api) throw wrong_member_type("api", member(call, "api"));
  const Json& request = member(call, "request");
  if (!request.is_object()) throw wrong_member_type("request", request);

  Json asked = with_shared_members(request, stored);
  mask_credentials(asked, format);
  Exchange exchange{pooled_request(format, string_member(call, "endpoint"), std::move(asked), recording.pool),
                    member_or<int>(call, "status", 200),
                    with_shared_members(member(call, "response"), stored), member_or<bool>(call, "abandoned"),
                    member_or<int>(call, "waited_seconds")};
  exchange.request.messages = with_repeats(exchange.request.messages, recording.exchanges);
  if (!exchange.response.is_object() && !exchange.abandoned)
    throw wrong_member_type("response", exchange.response);
  exchange.turn();  // A damaged reply is better refused here than in the agent.
  return exchange;
}

}  // namespace

Json recording_to_json(const std::vector<Exchange>& exchanges) { return RecordingWriter(exchanges).write(); }

Recording recording_from_json(const Json& stored) {
  Recording recording;
  if (stored.is_null()) return recording;
  if (member(stored, "format") != recording_format) {
    throw Error(fmt::format("the recording has format {}, and this trodden reads format {}",
                            to_text(member(stored, "format")), recording_format),
                "Upgrade trodden.");
  }
  try {
    for (const Json& time : member(stored, "clock")) recording.clock.insert(as_text(time));
    for (const Json& call : stored.at("calls"))
      recording.exchanges.push_back(read_call(call, stored, recording));
  } catch (const std::exception& damage) {
    throw Error(
        fmt::format("the recording is damaged at /calls/{}: {}", recording.exchanges.size(), damage.what()),
        "Restore it from git, or delete the case's baseline and record it again.");
  }
  return recording;
}

}  // namespace trodden::capture
