#pragma once

#include "cli/command.hpp"

namespace trodden::cli {

Commands project_commands();

}  // namespace trodden::cli
