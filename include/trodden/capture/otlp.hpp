#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/support/json.hpp"

namespace trodden::capture {

/// An OpenTelemetry span. Its ids are only compared with those of the same exporter.
struct Span {
  std::string trace_id;
  std::string id;
  std::string parent_id;  ///< Empty for a root.
  std::string name;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  Json attributes;  ///< An object by key, or null.
  std::optional<std::string> error;
};

/// The spans of an OTLP trace export, in protobuf or JSON. Throws Error on a damaged one.
std::vector<Span> decode_spans(std::string_view content_type, std::string_view body);
/// The same from OTLP JSON: one export, or an array of them.
std::vector<Span> spans_from_json(const Json& document);

/// The protocol events of one case, in start order, from the GenAI, OpenInference and Vercel AI conventions.
std::vector<Json> events_from_spans(const std::vector<Span>& spans);

/// Each trace that holds an agent's work, earliest first, with its spans in start order.
std::vector<std::vector<Span>> agent_traces(std::vector<Span> spans);
/// The `start` and `end` events of one of those as a case.
Json start_of_trace(const std::vector<Span>& trace);
Json end_of_trace(const std::vector<Span>& trace);
/// What a script would have sent for these spans: for each of agent_traces, `start`, its events and `end`.
std::vector<Json> script_events_from_spans(std::vector<Span> spans);

}  // namespace trodden::capture
