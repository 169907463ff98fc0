#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/run_collector.hpp"

namespace trodden::runner {

using Trace = std::vector<capture::Span>;

/// Spans arrive late, so only their times can tie them to the cases that a script announced. Returns the
/// error for a trace that lies within no one case, which also fails those that it might belong to.
std::optional<std::string> attach_by_time(std::vector<Trace> traces,
                                          const std::vector<std::unique_ptr<RunCollector>>& runs);

}  // namespace trodden::runner
