#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

int migrate(RunOptions options, const std::string& from, const std::string& to, Console& console);

}  // namespace trodden::workflow
