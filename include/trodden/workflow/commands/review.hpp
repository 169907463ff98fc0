#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

int review(const ProjectOptions& project, Console& console);

}  // namespace trodden::workflow
