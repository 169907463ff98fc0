#include "cli/command.hpp"

namespace trodden::cli {

Commands project_commands() { return {}; }

}  // namespace trodden::cli
