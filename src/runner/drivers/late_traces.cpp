#include "runner/drivers/late_traces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace trodden::runner {
namespace {

int64_t middle_ms(const Trace& trace) {
  return static_cast<int64_t>((trace.front().start_ns / 2 + trace.front().end_ns / 2) / 1'000'000);
}

}  // namespace

std::optional<std::string> attach_by_time(std::vector<Trace> traces,
                                          const std::vector<std::unique_ptr<RunCollector>>& runs) {
  std::stable_sort(traces.begin(), traces.end(),
                   [](auto& a, auto& b) { return middle_ms(a) < middle_ms(b); });
  std::multimap<int64_t, RunCollector*> not_begun;  // By the time of their start.
  std::multimap<int64_t, RunCollector*> running;    // By the time of their end.
  for (const std::unique_ptr<RunCollector>& run : runs) not_begun.emplace(run->started_ms(), run.get());

  std::optional<std::string> cause;
  for (Trace& trace : traces) {
    const int64_t time_ms = middle_ms(trace);
    for (; !not_begun.empty() && not_begun.begin()->first <= time_ms; not_begun.erase(not_begun.begin())) {
      running.emplace(not_begun.begin()->second->ended_ms(), not_begun.begin()->second);
    }
    running.erase(running.begin(), running.lower_bound(time_ms));
    if (running.size() == 1) {
      running.begin()->second->on_spans(std::move(trace), 0);
      continue;
    }
    cause = fmt::format(
        "the span '{}' does not lie within exactly one case\nRun the cases one at a time with `time_ms` on "
        "`start` and `end`, or send no `start`, so that each root span is a case.",
        trace.front().name);
    for (const auto& entry : running) entry.second->abandon(*cause);
  }
  return cause;
}

}  // namespace trodden::runner
