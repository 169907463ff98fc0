// The two encodings of an export of traces or logs. Field numbers are those of opentelemetry-proto.

#include "trodden/capture/spans.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <protozero/pbf_reader.hpp>

#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::capture {
namespace {

constexpr int span_status_error = 2;

void note_span_failure(Span& span, bool failed, std::string message) {
  if (!failed) return;
  for (auto event = span.events.rbegin(); event != span.events.rend() && message.empty(); ++event)
    message = string_member(event->attributes, "exception.message");
  span.error = message.empty() ? "failed" : std::move(message);
}

/// Makes `record`, which has its ids and time, carry the event. A record that is not GenAI's is left empty.
Span as_log_record(Span record, SpanEvent event, const Json& body) {
  if (event.name.empty()) event.name = string_member(event.attributes, "event.name");
  if (body.is_object()) event.attributes.update(body);
  record.is_log_record = true;
  record.parent_id = record.id;
  record.end_ns = record.start_ns;
  if (event.name.starts_with("gen_ai.")) record.events.push_back(std::move(event));
  return record;
}

namespace otlp_protobuf {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr uint32_t bytes(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::length_delimited);
}
constexpr uint32_t varint(uint32_t field) { return protozero::tag_and_type(field, pbf_wire_type::varint); }
constexpr uint32_t fixed64(uint32_t field) { return protozero::tag_and_type(field, pbf_wire_type::fixed64); }

template <class Visit>
void for_each_message(pbf_reader message, uint32_t field, Visit visit) {
  while (message.next(field, pbf_wire_type::length_delimited)) visit(message.get_message());
}

std::string text(pbf_reader& message) { return valid_utf8(message.get_string()); }

void read_attribute(pbf_reader pair, Json& attributes, int depth);

Json read_value(pbf_reader message, int depth) {
  if (depth >= max_json_depth) {
    throw Error(fmt::format("an attribute is nested deeper than the limit of {} levels", max_json_depth));
  }
  Json value;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1):
      case bytes(7): value = text(message); break;
      case varint(2): value = message.get_uint64() != 0; break;
      case varint(3): value = message.get_int64(); break;
      case fixed64(4): {
        const double number = message.get_double();
        value = std::isfinite(number) ? Json(number) : Json(fmt::to_string(number));
        break;
      }
      case bytes(5):
        value = Json::array();
        for_each_message(message.get_message(), 1,
                         [&](pbf_reader item) { value.push_back(read_value(item, depth + 1)); });
        break;
      case bytes(6):
        value = Json::object();
        for_each_message(message.get_message(), 1,
                         [&](pbf_reader pair) { read_attribute(pair, value, depth + 1); });
        break;
      default: message.skip();
    }
  }
  return value;
}

void read_attribute(pbf_reader pair, Json& attributes, int depth) {
  std::string key;
  Json value;
  while (pair.next()) {
    switch (pair.tag_and_type()) {
      case bytes(1): key = text(pair); break;
      case bytes(2): value = read_value(pair.get_message(), depth); break;
      default: pair.skip();
    }
  }
  attributes[key] = std::move(value);
}

void read_status(pbf_reader status, bool& failed, std::string& message) {
  while (status.next()) {
    switch (status.tag_and_type()) {
      case bytes(2): message = text(status); break;
      case varint(3): failed = status.get_enum() == span_status_error; break;
      default: status.skip();
    }
  }
}

SpanEvent read_event(pbf_reader message) {
  SpanEvent event;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(2): event.name = text(message); break;
      case bytes(3): read_attribute(message.get_message(), event.attributes, 1); break;
      default: message.skip();
    }
  }
  return event;
}

Span read_log_record(pbf_reader message) {
  Span record;
  SpanEvent event;
  Json body;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case fixed64(1):
      case fixed64(11): record.start_ns = std::max(record.start_ns, message.get_fixed64()); break;
      case bytes(5): body = read_value(message.get_message(), 1); break;
      case bytes(6): read_attribute(message.get_message(), event.attributes, 1); break;
      case bytes(9): record.trace_id = message.get_bytes(); break;
      case bytes(10): record.id = message.get_bytes(); break;
      case bytes(12): event.name = text(message); break;
      default: message.skip();
    }
  }
  return as_log_record(std::move(record), std::move(event), body);
}

Span read_span(pbf_reader message) {
  Span span;
  bool failed = false;
  std::string failure;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): span.trace_id = message.get_bytes(); break;
      case bytes(2): span.id = message.get_bytes(); break;
      case bytes(4): span.parent_id = message.get_bytes(); break;
      case bytes(5): span.name = text(message); break;
      case fixed64(7): span.start_ns = message.get_fixed64(); break;
      case fixed64(8): span.end_ns = message.get_fixed64(); break;
      case bytes(9): read_attribute(message.get_message(), span.attributes, 1); break;
      case bytes(11): span.events.push_back(read_event(message.get_message())); break;
      case bytes(15): read_status(message.get_message(), failed, failure); break;
      default: message.skip();
    }
  }
  note_span_failure(span, failed, std::move(failure));
  return span;
}

std::vector<Span> read_export(std::string_view body, Signal signal) try {
  std::vector<Span> spans;
  for_each_message(pbf_reader(body.data(), body.size()), 1, [&](pbf_reader resource) {
    for_each_message(resource, 2, [&](pbf_reader scope) {
      std::string library;
      for_each_message(scope, 1, [&](pbf_reader about) {
        if (about.next(1, pbf_wire_type::length_delimited)) library = text(about);
      });
      for_each_message(scope, 2, [&](pbf_reader item) {
        spans.push_back(signal == Signal::logs ? read_log_record(item) : read_span(item));
        spans.back().scope = library;
      });
    });
  });
  return spans;
} catch (const protozero::exception& error) {
  throw Error(fmt::format("invalid protobuf: {}", error.what()));
}

}  // namespace otlp_protobuf

namespace otlp_json {

const Json& list(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (!value.is_array() && !value.is_null()) throw Error(fmt::format("'{}' must be a list", key));
  return value;
}

/// 64-bit integers are written as strings, or by some exporters as numbers.
template <class Integer>
Integer integer(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  const std::string digits =
      value.is_number_float() ? fmt::format("{:.0f}", value.get<double>()) : as_text(value);
  Integer number = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (!digits.empty() && (read.ec != std::errc() || read.ptr != digits.data() + digits.size())) {
    throw Error(fmt::format("'{}' must be a whole number", key));
  }
  return number;
}

void read_attributes(const Json& pairs, Json& attributes);

Json read_value(const Json& value) {
  if (value.contains("intValue")) return integer<int64_t>(value, "intValue");
  if (value.contains("arrayValue")) {
    Json items = Json::array();
    for (const Json& item : list(value["arrayValue"], "values")) items.push_back(read_value(item));
    return items;
  }
  if (value.contains("kvlistValue")) {
    Json members = Json::object();
    read_attributes(list(value["kvlistValue"], "values"), members);
    return members;
  }
  return value.is_object() && !value.empty() ? value.front() : Json();
}

void read_attributes(const Json& pairs, Json& attributes) {
  for (const Json& pair : pairs) attributes[string_member(pair, "key")] = read_value(member(pair, "value"));
}

Span read_span(const Json& source) {
  Span span{.trace_id = string_member(source, "traceId"),
            .id = string_member(source, "spanId"),
            .parent_id = string_member(source, "parentSpanId"),
            .name = string_member(source, "name"),
            .start_ns = integer<uint64_t>(source, "startTimeUnixNano"),
            .end_ns = integer<uint64_t>(source, "endTimeUnixNano")};
  read_attributes(list(source, "attributes"), span.attributes);
  for (const Json& event : list(source, "events")) {
    span.events.push_back({string_member(event, "name")});
    read_attributes(list(event, "attributes"), span.events.back().attributes);
  }
  const Json& status = member(source, "status");
  const Json& code = member(status, "code");
  note_span_failure(span, code == span_status_error || code == "STATUS_CODE_ERROR",
                    string_member(status, "message"));
  return span;
}

Span read_log_record(const Json& source) {
  SpanEvent event{string_member(source, "eventName")};
  read_attributes(list(source, "attributes"), event.attributes);
  return as_log_record({.trace_id = string_member(source, "traceId"),
                        .id = string_member(source, "spanId"),
                        .start_ns = std::max(integer<uint64_t>(source, "timeUnixNano"),
                                             integer<uint64_t>(source, "observedTimeUnixNano"))},
                       std::move(event), read_value(member(source, "body")));
}

void read_export(const Json& document, std::vector<Span>& spans) {
  if (!document.contains("resourceSpans") && !document.contains("resourceLogs") && document != Json::object())
    throw Error("it has no 'resourceSpans'");
  for (const Json& resource : list(document, "resourceSpans")) {
    for (const Json& scope : list(resource, "scopeSpans")) {
      for (const Json& span : list(scope, "spans"))
        spans.emplace_back(read_span(span)).scope = string_member(member(scope, "scope"), "name");
    }
  }
  for (const Json& resource : list(document, "resourceLogs")) {
    for (const Json& scope : list(resource, "scopeLogs")) {
      for (const Json& record : list(scope, "logRecords")) spans.push_back(read_log_record(record));
    }
  }
}

}  // namespace otlp_json

std::vector<Span> identified_spans(std::vector<Span> spans) {
  std::erase_if(spans, [](const Span& span) {
    return span.is_log_record && (span.events.empty() || span.trace_id.empty() || span.id.empty());
  });
  for (const Span& span : spans) {
    if (span.trace_id.empty() || span.id.empty()) throw Error("a span has no trace id or span id");
  }
  return spans;
}

}  // namespace

std::vector<Span> spans_from_json(const Json& document) {
  std::vector<Span> spans;
  if (!document.is_array()) otlp_json::read_export(document, spans);
  for (size_t i = 0; document.is_array() && i < document.size(); ++i)
    otlp_json::read_export(document[i], spans);
  return identified_spans(std::move(spans));
}

std::vector<Span> decode_spans(std::string_view content_type, std::string_view body, Signal signal) try {
  if (contains(ascii_lower(content_type), "json")) return spans_from_json(parse_json(body));
  return identified_spans(otlp_protobuf::read_export(body, signal));
} catch (const Error& error) {
  throw Error(
      fmt::format("damaged OTLP {} export: {}", signal == Signal::logs ? "log" : "trace", error.what()),
      "Export traces over HTTP, as application/x-protobuf or application/json.");
}

}  // namespace trodden::capture
