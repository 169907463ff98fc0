#include "cli/command.hpp"

namespace trodden::cli {

Commands ci_commands() { return {}; }

}  // namespace trodden::cli
