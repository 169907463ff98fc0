#pragma once

#include <string>

#include "trodden/workflow/console.hpp"
#include "trodden/workflow/options.hpp"

// Each function that returns an int is a command, and returns its exit code.
namespace trodden::workflow {

int record(const RunOptions& options, bool update, Console& console);
int run(const RunOptions& options, Console& console);
int migrate(const RunOptions& options, const std::string& from, const std::string& to, Console& console);
/// Judges cases that have already run.
int check_events(const RunOptions& options, const fs::path& events, Console& console);

}  // namespace trodden::workflow
