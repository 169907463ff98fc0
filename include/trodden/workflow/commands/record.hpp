#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

int record(const RunOptions& options, bool update, Console& console);

}  // namespace trodden::workflow
