#include "cli/command.hpp"

namespace trodden::cli {

Commands history_commands() { return {}; }

}  // namespace trodden::cli
