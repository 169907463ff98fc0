#pragma once

#include "trodden/runner/runner.hpp"

// Cases that have already run, from a test runner's plugin or an import.
namespace trodden::runner {

enum class AssertCommands { run, skip };

/// The cases in a file of events, read as a script's would be. Errors name the line.
void read_events_file(const fs::path& path, const project::Project& project, const Redactor& redactor,
                      const OnRun& on_run, AssertCommands commands = AssertCommands::run);

/// The same for events that are already parsed. It runs no `assert.command`.
void read_events(std::vector<Json> events, const project::Project& project, const Redactor& redactor,
                 const OnRun& on_run);

}  // namespace trodden::runner
