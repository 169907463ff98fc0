#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

int install_hook(const ProjectOptions& options, Console& console);
int run_hook(RunOptions options, Console& console);

}  // namespace trodden::workflow
