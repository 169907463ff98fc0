#pragma once

#include "cli/command.hpp"

namespace trodden::cli {

Commands snapshot_commands();

}  // namespace trodden::cli
