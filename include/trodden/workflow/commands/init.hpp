#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

int init_project(const fs::path& folder, Console& console);
int init_bundle(const fs::path& folder, Console& console);

}  // namespace trodden::workflow
