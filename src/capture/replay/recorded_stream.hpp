#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "capture/exchange.hpp"
#include "trodden/providers/stream.hpp"

// A streamed reply is kept event by event, so that a replay also gives what no decoder here understands.
//   STREAM  {"events": [EVENT...], "texts"?: [TEXT...]}
//   EVENT   {"data": CHUNK or "[DONE]", "event"?: NAME, "unasked"?: true, "times"?: COUNT}
//   TEXT    {KEY: "the whole text", "$cuts"?: "3,5"}
// Text that came in pieces is stored whole, where redaction can see it. In a chunk, {"$text": 0} is the next
// piece of text 0. The cuts are the lengths of all pieces but the last, in code points. "times" repeats an
// event, and counts its sequence_number up. {"$reply": "/output/0"} is a long value that the reply has too.
namespace trodden::capture {

struct StreamEvent {
  Json data;             ///< The chunk, or the string "[DONE]".
  std::string name;      ///< Of a server-sent event; often empty.
  bool unasked = false;  ///< It holds token counts, which the agent got without asking.

  bool is_done() const { return data == "[DONE]"; }
};

/// Its data is null for a frame that has none, such as a comment.
StreamEvent event_of(const providers::Frame& frame);
std::string stream_bytes(providers::Framing framing, std::span<const StreamEvent> events,
                         const Json& key_orders);

/// Makes the stored form as the events arrive, so that it grows with the text and not with the chunks.
class StreamRecorder {
 public:
  void add(StreamEvent event);
  /// Null where there were no events. `response` is the reply that they came to.
  Json stored(const Json& response) const;

 private:
  struct Text {
    std::string key;
    std::string whole;
    std::string cuts;
    size_t last_length = 0;
  };

  void take_pieces(Json& value, const std::string& key, std::string channel, bool in_delta);

  Json events_ = Json::array();
  Json expected_;  ///< The event that would continue the last run of like ones.
  std::vector<Text> texts_;
  std::map<std::string, size_t> by_channel_;
};

/// Whether the exchange has a stream that spells its response. An edit or a redaction may have parted them.
bool has_usable_stream(const Exchange& exchange);
/// The recorded events, or else those that the format makes of the reply. An abandoned one lacks its end.
std::vector<StreamEvent> events_to_replay(const Exchange& exchange);
/// How many events come before the one that completes the reply.
size_t events_before_end(const providers::WireFormat& format, std::span<const StreamEvent> events);

}  // namespace trodden::capture
