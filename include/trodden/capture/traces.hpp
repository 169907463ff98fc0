#pragma once

#include <vector>

#include "trodden/capture/spans.hpp"

namespace trodden::capture {

/// The protocol events of one case, in start order, from the GenAI, OpenInference and Vercel AI conventions.
std::vector<Json> events_from_spans(const std::vector<Span>& spans);

/// Each trace that holds an agent's work, earliest first, with its spans in start order.
std::vector<std::vector<Span>> agent_traces(std::vector<Span> spans);
/// The `start` and `end` events of such a trace, taken as a case.
Json start_of_trace(const std::vector<Span>& trace);
Json end_of_trace(const std::vector<Span>& trace);
/// What a script would have sent for these spans: for each of agent_traces, `start`, its events and `end`.
std::vector<Json> script_events_from_spans(std::vector<Span> spans);

}  // namespace trodden::capture
