#pragma once

#include "cli/command.hpp"

namespace trodden::cli {

Commands history_commands();

}  // namespace trodden::cli
