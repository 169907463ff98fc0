#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

int validate(const ProjectOptions& options, Console& console);

}  // namespace trodden::workflow
