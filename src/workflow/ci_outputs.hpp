#pragma once

#include "trodden/workflow/ci.hpp"
#include "workflow/session.hpp"

namespace trodden::workflow {

OutputOptions with_json_report(OutputOptions output);

/// publish(), with report.json, GitHub's outputs and the metrics. Only the result decides the exit code.
int publish_in_ci(const Session& session, const check::RunResult& result, const OutputOptions& output,
                  const CommentOptions& comment, Console& console);

}  // namespace trodden::workflow
