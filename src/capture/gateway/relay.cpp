#include "capture/gateway/relay.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>

#include "trodden/providers/stream.hpp"
#include "trodden/support/text.hpp"

namespace trodden::capture {
namespace {

/// The agent's own timeout, or its case's, ends a call long before this.
constexpr std::chrono::hours longest_call{24};
constexpr std::chrono::seconds time_to_leave{3};

bool leaves_within(const net::Responder& agent, std::chrono::milliseconds patience) {
  pollfd watched{agent.cancel_descriptor(), POLLIN, 0};
  int ready = 0;
  do {
    ready = ::poll(&watched, 1, static_cast<int>(patience.count()));
  } while (ready < 0 && errno == EINTR);
  return ready != 0;
}

bool is_usage_chunk(const Json& chunk) {
  return member(chunk, "choices").empty() && member(chunk, "usage").is_object();
}

class Relay {
 public:
  Relay(AgentCall call, const RelayEnds& ends)
      : call_(std::move(call)),
        ends_(ends),
        attempt_(ends.log.begin(call_.format, call_.endpoint, std::move(call_.asked), call_.credentials)) {}

  void run() {
    try {
      if (const std::optional<Exchange> recorded = ends_.log.replay(attempt_)) {
        if (!recorded->abandoned) return answer_from(*recorded);
        if (is_abandoned_again(*recorded)) return;
        ends_.log.reopen(attempt_, begun_);
      }
      check_may_go_live();
      set_members(call_, ends_.log.members_to_go_live(attempt_));
      call_.request.url = ends_.route.upstream_url(call_.request.url);
    } catch (const Error& refusal) {
      ends_.log.fail(attempt_, refusal.full_text());
      ends_.log.fail_case(refusal.full_text());
      if (!begun_) ends_.agent.send(gateway_error(400, refusal.full_text()));
      return;
    }
    try {
      forward();
    } catch (const Error& error) {
      give_up(error);
    }
  }

 private:
  void answer_from(const Exchange& recorded) const {
    if (!recorded.is_reply())
      return ends_.agent.send(response_from_stored(recorded.status, recorded.response));
    const providers::WireFormat& format = *call_.format;
    const bool as_array = streams_as_array();
    if (!call_.streamed || as_array) {
      const std::string body = to_text(recorded.response);
      return ends_.agent.send(
          {200, {{"Content-Type", "application/json"}}, as_array ? "[" + body + "]" : body});
    }
    std::vector<Json> chunks = format.chunks_of(recorded.response);
    if (call_.lacks_usage) std::erase_if(chunks, is_usage_chunk);
    ends_.agent.send({200,
                      {{"Content-Type", std::string(providers::stream_content_type(format.framing))}},
                      providers::stream_bytes(format.framing, chunks)});
  }

  bool streams_as_array() const {
    return call_.streamed && call_.format == &providers::gemini_format &&
           !contains(call_.request.url, "alt=sse");
  }

  /// Sends as much of a stream as had come, and not its end: the agent must not take it for the whole.
  bool is_abandoned_again(const Exchange& recorded) {
    if (recorded.is_reply() && !recorded.response.is_null() && call_.streamed && !streams_as_array()) {
      using providers::Framing;
      const Framing framing = call_.format->framing;
      std::vector<Json> chunks = call_.format->chunks_of(recorded.response);
      std::erase_if(chunks, [&](const Json& chunk) {
        return call_.format->is_last(chunk) || (call_.lacks_usage && is_usage_chunk(chunk));
      });
      ends_.agent.begin(200, {{"Content-Type", std::string(providers::stream_content_type(framing))}});
      begun_ = true;
      ends_.agent.write(providers::stream_bytes(
          framing == Framing::data_lines_then_done ? Framing::data_lines : framing, chunks));
    }
    const std::chrono::seconds waited(std::max(recorded.waited_seconds, 0));
    return leaves_within(ends_.agent,
                         std::min<std::chrono::seconds>(2 * waited + time_to_leave, longest_call));
  }

  void check_may_go_live() const {
    if (ends_.allowance.spent()) {
      throw Error("the run has reached its --max-cost, so this request was not sent",
                  "Raise it, or use --replay.");
    }
    if (net::header_value(call_.request.headers, "authorization").starts_with("AWS4-")) {
      throw Error(
          "a Bedrock request is signed with SigV4, which holds only for the gateway's address",
          "Set AWS_BEARER_TOKEN_BEDROCK, or leave out `capture` and call trodden.instrument(client).");
    }
  }

  net::Download send_upstream() {
    const auto send = [&](const net::Request& request) {
      return ends_.client.open(request, longest_call, ends_.agent.cancel_descriptor());
    };
    if (call_.lacks_usage) {
      net::Download download = send(
          {call_.request.method, call_.request.url, call_.request.headers, body_asking_for_usage(call_)});
      // Not every server knows the option, and the agent must see the answer to its own request.
      if (download.status() != 400 && download.status() != 422) return download;
      call_.lacks_usage = false;
    }
    return send(call_.request);
  }

  void forward() {
    net::Download download = send_upstream();
    const std::string content_type = net::header_value(download.headers(), "content-type");
    frames_ = frame_reader(download.status(), content_type);
    const bool compressed = !net::header_value(download.headers(), "content-encoding").empty();
    if (frames_ && !compressed) begin_answer(download);

    std::string body;
    do {
      const std::string piece =
          compressed ? net::decoded_body(download.headers(), download.read_to_end()) : download.read();
      const std::string passed = frames_ ? take_frames(piece, download.done()) : piece;
      if (!frames_) body += piece;
      if (!frames_ && download.done()) {
        ends_.allowance.charge(ends_.log.end_whole(attempt_, download.status(), content_type, body));
      }
      if (!begun_ && download.done()) {
        return ends_.agent.send({download.status(), net::end_to_end(download.headers()), passed});
      }
      if (!begun_) begin_answer(download);
      ends_.agent.write(passed);
    } while (!download.done());
    ends_.agent.end();
  }

  std::optional<providers::FrameReader> frame_reader(int status, std::string_view content_type) const {
    if (call_.format == nullptr || status / 100 != 2 || contains(content_type, "json")) return std::nullopt;
    return providers::FrameReader::for_content_type(
        call_.streamed ? providers::stream_content_type(call_.format->framing) : content_type);
  }

  void begin_answer(const net::Download& download) {
    ends_.agent.begin(download.status(), net::end_to_end(download.headers()));
    begun_ = true;
  }

  /// Enters the frames that `piece` completes, and returns the bytes of those that the agent is to get.
  std::string take_frames(std::string_view piece, bool at_end) {
    std::vector<providers::Frame> frames = frames_->read(piece);
    if (at_end) frames.push_back(frames_->rest());
    std::string passed;
    for (providers::Frame& frame : frames) {
      if (!call_.lacks_usage || !is_usage_chunk(frame.chunk)) passed += frame.bytes;
      const bool is_last = call_.format->is_last(frame.chunk);
      if (!frame.chunk.is_null()) ends_.log.add_chunk(attempt_, std::move(frame.chunk));
      if (frame.done || is_last)
        end_stream(frame.done ? CallLog::StreamEnd::marked_done : CallLog::StreamEnd::closed);
    }
    if (at_end) end_stream(CallLog::StreamEnd::closed);
    return passed;
  }

  void end_stream(CallLog::StreamEnd end) const {
    ends_.allowance.charge(ends_.log.end_stream(attempt_, end));
  }

  void give_up(const Error& error) const {
    if (ends_.agent.client_left()) return end_stream(CallLog::StreamEnd::agent_left);
    const std::string hint =
        !error.hint().empty() ? error.hint()
        : begun_              ? "Try again, or use --replay."
                 : fmt::format("Check {} and the network, or use --replay.", ends_.route.variable);
    const std::string failure =
        fmt::format("{}: {}\n{}", begun_ ? "the model's stream was cut" : "the upstream could not be reached",
                    error.what(), hint);
    ends_.log.fail(attempt_, failure);
    if (!begun_) ends_.agent.send(gateway_error(502, failure));
  }

  AgentCall call_;
  const RelayEnds& ends_;
  Attempt& attempt_;
  std::optional<providers::FrameReader> frames_;
  bool begun_ = false;
};

}  // namespace

void relay(AgentCall call, const RelayEnds& ends) { Relay(std::move(call), ends).run(); }

net::Response gateway_error(int status, std::string_view message) {
  const std::string text = fmt::format("trodden: {}", message);
  const Json body = {
      {"type", "error"}, {"message", text}, {"error", {{"type", "trodden_error"}, {"message", text}}}};
  return {status, {{"Content-Type", "application/json"}}, to_text(body)};
}

}  // namespace trodden::capture
