#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

/// Shows the last run in full, and exits as it did.
int diff(const ProjectOptions& project, const project::Selection& selection, const OutputOptions& output,
         Console& console);

}  // namespace trodden::workflow
