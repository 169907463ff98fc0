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

}  // namespace trodden::capture
