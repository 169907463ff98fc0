#pragma once

#include "runner/run_context.hpp"
#include "trodden/runner/runner.hpp"

namespace trodden::runner {

/// Runs the project's agent once, and hands over each case that it announces as that case ends. Returns
/// whether every case had its chance to run.
bool drive_script(RunContext& context, const Request& request, const OnRun& on_run);

}  // namespace trodden::runner
