#pragma once

#include <functional>

#include "runner/capture_watch.hpp"
#include "runner/run_context.hpp"
#include "trodden/runner/runner.hpp"

namespace trodden::runner {

/// As Runner::run_script.
bool run_as_script(RunContext& context, CaptureWatch& watch, const Request& request,
                   const std::function<void(Outcome)>& on_outcome);

}  // namespace trodden::runner
