#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

/// Removes the baselines that have no case.
int prune_baselines(const ProjectOptions& options, bool dry_run, Console& console);

}  // namespace trodden::workflow
