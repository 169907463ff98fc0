#include "trodden/integrations/metrics.hpp"

#include <fmt/format.h>

#include <map>
#include <protozero/pbf_writer.hpp>

#include "trodden/check/result_to_json.hpp"
#include "trodden/net/client.hpp"
#include "trodden/support/environment.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::integrations {
namespace {

// The field numbers of opentelemetry/proto/metrics/v1/metrics.proto and the files that it imports.
namespace otlp_field {
constexpr int resource_metrics = 1;
constexpr int resource = 1;
constexpr int attributes = 1;
constexpr int key = 1;
constexpr int value = 2;
constexpr int string_value = 1;
constexpr int scope_metrics = 2;
constexpr int scope = 1;
constexpr int name = 1;
constexpr int version = 2;
constexpr int metrics = 2;
constexpr int unit = 3;
constexpr int gauge = 5;
constexpr int data_points = 1;
constexpr int time_unix_nano = 3;
constexpr int as_double = 4;
constexpr int as_int = 6;
}  // namespace otlp_field

using OtelPairs = std::map<std::string, std::string>;

/// A variable of the form `key=value,key=value`, with percent-encoded values.
void add_otel_pairs(OtelPairs& pairs, const char* variable) {
  const std::string text = environment_variable(variable).value_or("");
  for (const std::string_view pair : split(text, ',')) {
    if (trim(pair).empty()) continue;
    const size_t equals = pair.find('=');
    if (equals == pair.npos)
      throw Error(fmt::format("{} must be key=value pairs, with commas between", variable));
    pairs[std::string(trim(pair.substr(0, equals)))] = percent_decoded(trim(pair.substr(equals + 1)));
  }
}

std::string metrics_url(const std::string& configured) {
  if (const auto exact = environment_variable("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT")) return *exact;
  std::string url = environment_variable("OTEL_EXPORTER_OTLP_ENDPOINT").value_or(configured);
  if (url.ends_with('/')) url.pop_back();
  return url.empty() || url.ends_with("/v1/metrics") ? url : url + "/v1/metrics";
}

void write_resource(protozero::pbf_writer resource) {
  OtelPairs attributes{{"service.name", "trodden"}};
  add_otel_pairs(attributes, "OTEL_RESOURCE_ATTRIBUTES");
  if (const auto name = environment_variable("OTEL_SERVICE_NAME")) attributes["service.name"] = *name;
  for (const auto& [key, text] : attributes) {
    protozero::pbf_writer attribute(resource, otlp_field::attributes);
    attribute.add_string(otlp_field::key, valid_utf8(key));
    protozero::pbf_writer(attribute, otlp_field::value)
        .add_string(otlp_field::string_value, valid_utf8(text));
  }
}

/// A figure that is not known is left out, since 0 would be false.
void write_gauge(protozero::pbf_writer& scope, const std::string& name, const char* unit, const Json& figure,
                 int64_t time_ms) {
  if (figure.is_null()) return;
  protozero::pbf_writer metric(scope, otlp_field::metrics);
  metric.add_string(otlp_field::name, "trodden." + name);
  metric.add_string(otlp_field::unit, unit);
  protozero::pbf_writer gauge(metric, otlp_field::gauge);
  protozero::pbf_writer point(gauge, otlp_field::data_points);
  point.add_fixed64(otlp_field::time_unix_nano, static_cast<uint64_t>(time_ms) * 1'000'000);
  if (figure.is_number_integer()) {
    point.add_sfixed64(otlp_field::as_int, figure.get<int64_t>());
  } else {
    point.add_double(otlp_field::as_double, figure.get<double>());
  }
}

void write_gauges(protozero::pbf_writer scope_metrics, const check::Report& report) {
  {
    protozero::pbf_writer scope(scope_metrics, otlp_field::scope);
    scope.add_string(otlp_field::name, "trodden");
    scope.add_string(otlp_field::version, TRODDEN_VERSION);
  }
  // The gauges take their names and values from the JSON report, so the two always agree.
  const Json header = check::header_json(report);
  const int64_t now = now_ms();
  for (const auto& [name, figure] : member(header, "summary").items()) {
    const bool is_count = name != "mean_stability";
    write_gauge(scope_metrics, is_count ? "cases." + name : "stability.mean", is_count ? "{case}" : "{point}",
                figure, now);
  }
  const Json& usage = member(header, "usage");
  for (const std::string side : {"input", "output", "total"}) {
    write_gauge(scope_metrics, "tokens." + side, "{token}", member(usage, side + "_tokens"), now);
  }
  write_gauge(scope_metrics, "cost.usd", "{USD}", member(usage, "cost_usd"), now);
}

std::string metrics_payload(const check::Report& report) {
  std::string payload;
  protozero::pbf_writer request(payload);
  protozero::pbf_writer resource_metrics(request, otlp_field::resource_metrics);
  write_resource({resource_metrics, otlp_field::resource});
  write_gauges({resource_metrics, otlp_field::scope_metrics}, report);
  resource_metrics.commit();
  return payload;
}

}  // namespace

void send_metrics(const check::Report& report, const std::string& configured_endpoint) {
  const std::string url = metrics_url(configured_endpoint);
  if (url.empty()) return;
  OtelPairs headers;
  add_otel_pairs(headers, "OTEL_EXPORTER_OTLP_HEADERS");
  add_otel_pairs(headers, "OTEL_EXPORTER_OTLP_METRICS_HEADERS");
  headers["Content-Type"] = "application/x-protobuf";
  const net::Response response =
      net::fetch({"POST", url, {headers.begin(), headers.end()}, metrics_payload(report)},
                 {.timeout = std::chrono::seconds(5), .retries = 1});
  if (response.status / 100 != 2) throw Error(fmt::format("the collector answered {}", response.status));
}

}  // namespace trodden::integrations
