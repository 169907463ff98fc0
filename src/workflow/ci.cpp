#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "trodden/integrations/github.hpp"
#include "trodden/integrations/metrics.hpp"
#include "workflow/ci_outputs.hpp"
#include "workflow/testing.hpp"

namespace trodden::workflow {
namespace {

namespace github = integrations::github;

template <class Action>
void warn_on_failure(Console& console, std::string_view consequence, Action action) {
  try {
    action();
  } catch (const Error& error) {
    console.warn(fmt::format("{}: {}", consequence, error.full_text()));
  }
}

/// The runner reads commands on both streams, and stdout may hold a format that another program parses.
void annotate_cases(const Session& session, const check::RunResult& result, const OutputOptions& output,
                    Console& console) {
  const std::string commands = github::annotations(result, session.project().root);
  if (output.format == report::Format::table) {
    console.write(commands);
  } else {
    write_all(STDERR_FILENO, commands, "to standard error");
  }
}

}  // namespace

OutputOptions with_json_report(OutputOptions output) {
  if (std::count(output.reports.begin(), output.reports.end(), report::Format::json) == 0) {
    output.reports.push_back(report::Format::json);
  }
  return output;
}

int publish_in_ci(const Session& session, const check::RunResult& result, const OutputOptions& output,
                  const CommentOptions& comment, Console& console) {
  const int code = publish(session, result, with_json_report(output), console);
  if (github::in_actions()) {
    warn_on_failure(console, "no annotations", [&] { annotate_cases(session, result, output, console); });
  }
  warn_on_failure(console, "no step summary", [&] { github::write_step_summary(result); });

  // A part of a run must not replace the comment or the gauges of a whole one.
  const bool is_whole = result.interrupted_by == 0 && result.is_whole();
  if (!is_whole) {
    if (comment.wanted && result.shard)
      console.inform("A shard posts no comment: `trodden merge --comment` does.");
    return code;
  }
  warn_on_failure(console, "no comment was posted", [&] {
    if (comment.wanted && !github::keep_comment(result, session.project().root, comment.key)) {
      console.inform("No comment was posted: this job is not for a GitHub pull request.");
    }
  });
  warn_on_failure(console, "no metrics were sent",
                  [&] { integrations::send_metrics(result, session.project().otlp_endpoint); });
  return code;
}

int ci(const RunOptions& options, const CommentOptions& comment, Console& console) {
  const auto session = open_with_no_old_reports(options.project, with_json_report(options.output));
  const check::RunResult result = test_agent(*session, options, "ci", console);
  return publish_in_ci(*session, result, options.output, comment, console);
}

}  // namespace trodden::workflow
