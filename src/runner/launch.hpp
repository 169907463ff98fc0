#pragma once

#include <string>

#include "runner/process.hpp"
#include "trodden/runner/runner.hpp"

namespace trodden::runner {

/// The agent's program, with the environment that all its cases share. Throws Error where it does not exist.
Program agent_program(const project::Agent& agent);
/// Only that environment.
Environment agent_environment(const project::Agent& agent);

/// Adds TRODDEN_RUN, and TRODDEN_MODEL where a model was named.
void describe_run(Program& program, const Request& request);
/// Adds TRODDEN_SUITE and TRODDEN_CASE.
void describe_case(Program& program, const CaseKey& key);
/// Replaces `{{ input }}` in the arguments.
void expand_input(Program& program, const Json& input);

/// The JSON line that an agent gets, with its line break.
std::string request_line(const project::Case& tested, const Request& request);
bool has_mocks(const project::Case& tested, const Request& request);

bool captures_spans(const project::Agent& agent);

}  // namespace trodden::runner
