#pragma once

#include <functional>
#include <string>

#include "runner/process.hpp"
#include "trodden/runner/command.hpp"

namespace trodden::runner {

struct HelperStreams {
  std::string input;
  TextSink output;
  TextSink errors;
};

/// Runs a program to its end, its timeout, or until `stopped`. Only `status` and `problem` are filled in.
CommandResult run_helper(const Program& program, HelperStreams streams, double timeout_seconds,
                         const std::function<bool()>& stopped);

}  // namespace trodden::runner
