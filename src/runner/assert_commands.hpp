#pragma once

#include <vector>

#include "runner/run_context.hpp"
#include "runner/workspace.hpp"
#include "trodden/runner/runner.hpp"

namespace trodden::runner {

/// Runs the case's `assert.command`s in the workspace, or else in the agent's folder, unless the run failed.
void run_assert_commands(const RunContext& context, const project::Case& tested, const Workspace* workspace,
                         Outcome& outcome);

}  // namespace trodden::runner
