#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace trodden::cli {

/// A command to run, or else text to print: the help or the version.
struct Invocation {
  const Command* command = nullptr;
  Arguments arguments;
  std::string text;
};

/// Throws Error on a usage mistake.
Invocation parse(std::vector<std::string> words, const Commands& commands);

}  // namespace trodden::cli
