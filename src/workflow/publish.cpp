#include <algorithm>

#include "trodden/check/verdict.hpp"
#include "workflow/stored_runs.hpp"
#include "workflow/testing.hpp"

namespace trodden::workflow {
namespace {

const char* report_file_name(report::Format format) {
  switch (format) {
    case report::Format::json: return "report.json";
    case report::Format::junit: return "junit.xml";
    case report::Format::html: return "report.html";
    default: return "report.md";
  }
}

void repeat_command_line(const Session& session, report::Style& style) {
  const project::Source& source = session.options().source;
  std::vector<std::string> project;
  std::vector<std::string> agent;
  if (source.config) project = {"--config", display_path(*source.config)};
  for (const std::string& provider : source.capture) agent.insert(agent.end(), {"--capture", provider});
  if (source.target) (is_yaml_file(*source.target) ? project : agent).emplace_back(*source.target);
  if (!source.command.empty()) agent.emplace_back("--");
  agent.insert(agent.end(), source.command.begin(), source.command.end());
  const auto text = [&](const std::vector<std::string>& words) {
    return words.empty() ? "" : " " + session.redactor().redact(command_line(words));
  };
  style.project_words = text(project);
  style.agent_words = text(agent);
}

void remove_reports(const fs::path& folder, const OutputOptions& output,
                    const std::vector<fs::path>& inputs) {
  std::vector<fs::path> files;
  if (output.file) files.push_back(*output.file);
  for (const report::Format format : output.reports) files.push_back(folder / report_file_name(format));
  for (const fs::path& file : files) {
    std::error_code ignored;  // Writing it will tell.
    const auto is_this = [&](const fs::path& input) { return fs::equivalent(input, file, ignored); };
    if (fs::is_regular_file(fs::symlink_status(file, ignored)) &&
        std::none_of(inputs.begin(), inputs.end(), is_this))
      fs::remove(file, ignored);
  }
}

}  // namespace

std::unique_ptr<Session> open_with_no_old_reports(const ProjectOptions& project, const OutputOptions& output,
                                                  const std::vector<fs::path>& inputs) {
  try {
    auto session = std::make_unique<Session>(project);
    remove_reports(session->project().reports, output, inputs);
    return session;
  } catch (const Error&) {
    remove_reports(project::reports_folder(project.source), output, inputs);
    throw;
  }
}

int publish(const Session& session, const check::RunResult& result, const OutputOptions& output,
            Console& console, report::Detail detail,
            const std::function<std::string(const report::Style&)>& own_table) {
  if (output.verbose) detail = report::Detail::verbose;
  for (const report::Format format : output.reports) {
    const fs::path file = session.project().reports / report_file_name(format);
    write_file_atomically(file, report::render(result, format, {.detail = detail}));
    console.inform("wrote " + display_path(file));
  }
  report::Style style = output.file ? report::Style{.detail = detail} : Console::style(detail);
  repeat_command_line(session, style);
  const bool is_own = own_table && output.format == report::Format::table;
  console.write(is_own ? own_table(style) : report::render(result, output.format, style), output.file);
  for (const check::CaseResult& tested : result.cases) {
    if (tested.baseline_unreadable) console.inform("error: " + tested.error.value_or(""));
  }
  return check::exit_code_of(result);
}

}  // namespace trodden::workflow
