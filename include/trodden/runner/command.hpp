#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/support/environment.hpp"
#include "trodden/support/files.hpp"

namespace trodden::runner {

/// A helper program, such as git or a judge.
struct Command {
  std::vector<std::string> arguments;
  fs::path folder;  ///< Empty for the current one.
  Environment env;  ///< On top of this process's.
  std::string input;
  double timeout_seconds = 60;
};

struct CommandResult {
  std::optional<int> status;  ///< Absent unless it exited by itself.
  std::string problem;        ///< Empty on status 0; else such as "timed out after 60 s".
  std::string output;
  std::string error_tail;
};

/// Throws Error where the program cannot be started.
CommandResult run_command(const Command& command);

}  // namespace trodden::runner
