#include "cli/command.hpp"

namespace trodden::cli {

Commands snapshot_commands() { return {}; }

}  // namespace trodden::cli
