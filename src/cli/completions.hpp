#pragma once

#include "cli/command.hpp"

namespace trodden::cli {

/// For "bash", "zsh" or "fish".
std::string completion_script(std::string_view shell, const Commands& commands);

}  // namespace trodden::cli
