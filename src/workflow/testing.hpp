#pragma once

#include <string>

#include "workflow/session.hpp"

namespace trodden::workflow {

/// Selects, runs, compares and gates, and keeps the result as the last run. The result has no cases
/// only if it was interrupted, or if the changed files or the shard left none.
check::RunResult test_agent(Session& session, const RunOptions& options, const std::string& command,
                            Console& console);

/// Makes this the run that `diff`, `approve` and `review` see.
void keep_as_last_run(Session& session, const check::RunResult& result);

/// Prints the result, writes the --report files, and returns the exit code.
int publish(const Session& session, const check::RunResult& result, const OutputOptions& output,
            Console& console, report::Detail detail = report::Detail::brief);

}  // namespace trodden::workflow
