#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/support/json.hpp"

namespace trodden::capture {

/// An event of a span, or a log record that was written during one.
struct SpanEvent {
  std::string name;
  Json attributes;  ///< An object by key, or null. The members of a log record's body are among them.
};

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
  std::string scope;  ///< The instrumentation library that made it.
  std::vector<SpanEvent> events;
  /// Set where this only carries a log record, as its one event, to the span that `parent_id` names.
  bool is_log_record = false;
};

enum class Signal { traces, logs };

/// The spans of an OTLP export in protobuf or JSON, or its GenAI log records. Throws Error on a damaged one.
std::vector<Span> decode_spans(std::string_view content_type, std::string_view body,
                               Signal signal = Signal::traces);
/// The same from OTLP JSON: one export, or an array of them.
std::vector<Span> spans_from_json(const Json& document);

}  // namespace trodden::capture
