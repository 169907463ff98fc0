#pragma once

#include <functional>
#include <memory>
#include <string>

#include "workflow/scope.hpp"

namespace trodden::workflow {

/// Selects, runs, compares and gates, and keeps the result as the last run. The result has no cases
/// only if it was interrupted, or if the changed files or the shard left none.
check::RunResult test_agent(Session& session, const RunOptions& options, const std::string& command,
                            Console& console);

/// Throws Error on a flag that could have no effect on these cases.
void check_flags_apply(const Session& session, const RunOptions& options, const Scope& scope);

/// Says which cases pass whatever the agent does, short of a crash.
void note_unjudged_cases(const project::Project& project, check::RunResult& result);

/// The last run, with the project as that run saw it. Throws Error where there is none.
struct ShownRun {
  std::unique_ptr<Session> session;
  check::RunResult result;
};
ShownRun open_last_run(const ProjectOptions& options);

/// Makes this the run that `diff`, `approve` and `review` see.
void keep_as_last_run(Session& session, const check::RunResult& result);

/// Opens the project, and removes the files that publish() is to write, but for those in `inputs`: a run
/// that ends with no result must not leave an earlier one to be taken for its own.
std::unique_ptr<Session> open_with_no_old_reports(const ProjectOptions& project, const OutputOptions& output,
                                                  const std::vector<fs::path>& inputs = {});

/// Prints the result, writes the --report files, and returns the exit code.
int publish(const Session& session, const check::RunResult& result, const OutputOptions& output,
            Console& console, report::Detail detail = report::Detail::brief,
            const std::function<std::string(const report::Style&)>& own_table = nullptr);

}  // namespace trodden::workflow
