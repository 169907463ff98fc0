#pragma once

#include <string>
#include <string_view>

#include "cli/command.hpp"

// What a package installs beside the binary, made from the commands' own definitions.
namespace trodden::cli {

/// For "bash", "zsh" or "fish".
std::string completion_script(std::string_view shell, const Commands& commands);
/// trodden(1), in roff.
std::string man_page(const Commands& commands);

}  // namespace trodden::cli
