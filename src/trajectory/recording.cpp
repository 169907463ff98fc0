#include "trodden/trajectory/recording.hpp"

#include <fmt/format.h>

#include <array>

namespace trodden {
namespace {

constexpr int recording_format = 1;

RecordedCall read_recorded_call(Json& stored) {
  RecordedCall call{.api = string_member(stored, "api"),
                    .endpoint = string_member(stored, "endpoint"),
                    .request = std::move(stored["request"]),
                    .status = member_or<int>(stored, "status", 200),
                    .response = std::move(stored["response"]),
                    .abandoned = member_or<bool>(stored, "abandoned"),
                    .waited_seconds = member_or<int>(stored, "waited_seconds"),
                    .stream = std::move(stored["stream"]),
                    .key_orders = std::move(stored["key_orders"])};
  if (const auto times = optional_member<std::array<uint32_t, 2>>(stored, "overlap_ms"))
    call.overlap = Overlap{times->front(), times->back()};
  if (!call.request.is_object()) throw wrong_member_type("request", call.request);
  if (!call.response.is_object() && !call.abandoned) throw wrong_member_type("response", call.response);
  return call;
}

}  // namespace

Json to_json(const Recording& recording) {
  Json stored = {{"format", recording_format}, {"calls", Json::array()}};
  for (const RecordedCall& call : recording.calls) {
    Json& written = stored["calls"].emplace_back(
        Json{{"api", call.api}, {"request", call.request}, {"response", call.response}});
    if (!call.endpoint.empty()) written["endpoint"] = call.endpoint;
    if (call.status != 200) written["status"] = call.status;
    if (!call.stream.is_null()) written["stream"] = call.stream;
    if (!call.key_orders.is_null()) written["key_orders"] = call.key_orders;
    if (call.overlap) written["overlap_ms"] = {call.overlap->started_ms, call.overlap->ended_ms};
    if (call.abandoned) written.update({{"abandoned", true}, {"waited_seconds", call.waited_seconds}});
  }
  if (!recording.time.empty()) stored["time"] = recording.time;
  if (!recording.clock.empty()) stored["clock"] = recording.clock;
  return stored;
}

SharedRecording recording_from_json(Json stored) {
  if (stored.is_null()) return nullptr;
  if (member(stored, "format") != recording_format) {
    throw Error(fmt::format("the recording has format {}, and this trodden reads format {}",
                            to_text(member(stored, "format")), recording_format),
                "Upgrade trodden.");
  }
  auto recording = std::make_shared<Recording>();
  try {
    recording->time = string_member(stored, "time");
    for (const Json& time : member(stored, "clock")) recording->clock.insert(as_text(time));
    for (Json& call : stored.at("calls")) recording->calls.push_back(read_recorded_call(call));
  } catch (const std::exception& damage) {
    throw damaged_recording(recording->calls.size(), damage.what());
  }
  return recording;
}

Error damaged_recording(size_t call, std::string_view cause) {
  return Error(fmt::format("the recording is damaged at /calls/{}: {}", call, cause),
               "Restore it from git, or delete the case's baseline and record it again.");
}

}  // namespace trodden
