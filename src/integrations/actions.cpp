#include "integrations/actions.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "trodden/check/overview.hpp"
#include "trodden/check/verdict.hpp"
#include "trodden/integrations/github.hpp"
#include "trodden/report/escape.hpp"
#include "trodden/report/markdown.hpp"
#include "trodden/report/report.hpp"
#include "trodden/report/table.hpp"
#include "trodden/support/environment.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::integrations::github {
namespace {

// GitHub's limits for one step.
constexpr size_t annotations_of_a_level = 10;
constexpr size_t annotation_characters = 4000;
constexpr size_t step_summary_bytes = 1'000'000;

std::string command_data(std::string_view text) {
  return replace_all(replace_all(report::log_text(text), "%", "%25"), "\n", "%0A");
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(printable(text)), ":", "%3A"), ",", "%2C");
}

std::string annotation(std::string_view level, const check::CaseResult& result, const fs::path& root) {
  std::string place;
  if (!result.shown.location.file.empty()) {
    place = fmt::format("file={},", command_property(workspace_path(root / result.shown.location.file)));
    if (result.shown.location.line > 0) place += fmt::format("line={},", result.shown.location.line);
  }
  const std::string title =
      fmt::format("{} {}", name_of(result.verdict()), abbreviated(result.key().text(), 200));
  const std::string text = abbreviated(trim(report::render_case(result, {})), annotation_characters);
  return fmt::format("::{} {}title={}::{}\n", level, place, command_property(title), command_data(text));
}

}  // namespace

bool in_actions() { return environment_variable("GITHUB_ACTIONS") == "true"; }

std::string workspace_path(const fs::path& path) {
  return fs::proximate(path, environment_variable("GITHUB_WORKSPACE").value_or(".")).generic_string();
}

std::string annotations(const check::Report& report, const fs::path& root) {
  std::string commands;
  size_t errors = 0;
  size_t warnings = 0;
  for (const check::CaseResult* result : check::worst_first(report)) {
    if (check::fails_run(*result, report)) {
      if (errors++ < annotations_of_a_level) commands += annotation("error", *result, root);
    } else if (result->verdict() > check::Verdict::drifted && warnings++ < annotations_of_a_level) {
      commands += annotation("warning", *result, root);
    }
  }
  return commands;
}

void write_step_summary(const check::Report& report) {
  const std::optional<std::string> path = environment_variable("GITHUB_STEP_SUMMARY");
  if (!path) return;
  const Descriptor file(::open(path->c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!file) throw errno_error("write " + *path);
  // Earlier commands of the step share the limit, and past it GitHub drops the whole summary.
  const size_t used = fs::is_regular_file(*path) ? fs::file_size(*path) : 0;
  const size_t room = step_summary_bytes - std::min(used, step_summary_bytes);
  write_all(file.get(), "\n" + report::render_markdown(report, report::Detail::brief, room), *path);
}

}  // namespace trodden::integrations::github
