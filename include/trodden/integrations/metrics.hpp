#pragma once

#include <string>

#include "trodden/check/result.hpp"

namespace trodden::integrations {

/// Sends the run's gauges as OTLP over HTTP, to the collector that the OTEL_ variables name, or else to
/// `configured_endpoint`. With neither it sends nothing. Throws Error where they are not accepted.
void send_metrics(const check::Report& report, const std::string& configured_endpoint);

}  // namespace trodden::integrations
