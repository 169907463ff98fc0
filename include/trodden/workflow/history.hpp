#pragma once

#include <string>

#include "trodden/workflow/console.hpp"
#include "trodden/workflow/options.hpp"

// The commands on stored runs. An id may be any unique prefix. Each returns its exit code.
namespace trodden::workflow {

/// Exits as `run` would with the first as the baseline of the second.
int diff_between(const ProjectOptions& project, const std::string& first, const std::string& second,
                 const OutputOptions& output, Console& console);

}  // namespace trodden::workflow
