#pragma once

#include <functional>

#include "workflow/session.hpp"

namespace trodden::workflow {

/// Opens the project, and removes the files that publish() is to write, but for those in `inputs`: a run
/// that ends with no result must not leave an earlier one to be taken for its own.
std::unique_ptr<Session> open_with_no_old_reports(const ProjectOptions& project, const OutputOptions& output,
                                                  const std::vector<fs::path>& inputs = {});

/// Prints the report, writes the --report files, and returns the exit code.
int publish(const Session& session, const check::Report& report, const OutputOptions& output,
            Console& console, report::Detail detail = report::Detail::brief,
            const std::function<std::string(const report::Style&)>& own_table = nullptr);

OutputOptions with_json_report(OutputOptions output);
/// publish(), with report.json, GitHub's outputs and the metrics. Only the report decides the exit code.
int publish_in_ci(const Session& session, const check::Report& report, const OutputOptions& output,
                  const CommentOptions& comment, Console& console);

}  // namespace trodden::workflow
