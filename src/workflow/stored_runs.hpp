#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/store/stored_run.hpp"
#include "workflow/session.hpp"

namespace trodden::workflow {

/// `origin`, noting under which key a script announces the case, or that its agent is given the input.
Json with_announced_key(Json origin, const std::optional<CaseKey>& announced);
std::optional<CaseKey> announced_key(const store::StoredRun& run);

/// Whether the project's agent is known to be given its cases, and so is no script.
bool takes_input(const project::Project& project);

/// The user's messages, where the run was a conversation of several; else null.
Json turns_of(const Trajectory& run);

/// Redacted, and each once.
void add_tags(std::vector<std::string>& tags, const std::vector<std::string>& more, const Redactor& redactor);

/// As it would be typed in a shell.
std::string command_line(const std::vector<std::string>& command);

}  // namespace trodden::workflow
