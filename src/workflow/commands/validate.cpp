#include "trodden/workflow/commands/validate.hpp"

#include <fmt/format.h>

#include <set>

#include "trodden/runner/runner.hpp"
#include "trodden/support/text.hpp"
#include "workflow/selection/impact.hpp"
#include "workflow/session.hpp"

namespace trodden::workflow {
namespace {

void warn_of_doubtful_cases(const project::Project& project, Console& console) {
  for (const project::Case& tested : project.cases) {
    if (tested.input.is_null() && tested.turns.is_null()) {
      console.warn(fmt::format("{}: {} has no input", tested.location.text(), tested.key.text()));
    }
    if (tested.is_judged()) continue;
    console.warn(fmt::format("{}: {} has `snapshot: false` and no assertion, so only a crash can fail it",
                             tested.location.text(), tested.key.text()));
  }
  if (project.cases.empty() && !project.defaults.is_judged())
    console.warn("the script's cases have `snapshot: false` and no assertion, so only a crash can fail them");
}

void warn_of_stored_secrets(const Session& session, const std::vector<CaseKey>& baselines, Console& console) {
  for (const CaseKey& key : baselines) {
    for (const fs::path& file : session.baselines().files_with_secrets(key)) {
      console.warn(
          fmt::format("{} holds a secret: rewrite it with `trodden record --update --case {}`, and replace "
                      "the secret, which git's history keeps",
                      display_path(file), shell_quote(key.text())));
    }
  }
  const fs::path cases = session.project().stored_cases_file();
  if (!fs::exists(cases)) return;
  project::read_json_lines(cases, [&](const project::Setting& row) {
    if (session.redactor().finds_secret_in(row.json()))
      console.warn(row.location().text() + " holds a secret: take it out of this case");
  });
}

}  // namespace

int validate(const ProjectOptions& options, Console& console) {
  const Session session(options);
  const project::Project& project = session.project();
  if (project.file.empty() && project.cases.empty()) {
    throw Error("there is no trodden.yaml in this folder or above", "Create one with: trodden init");
  }
  std::set<std::string> suites;
  for (const project::Case& tested : project.cases) {
    const bool has_agent = runner::summarize_agent(*tested.suite).is_configured;
    if (suites.insert(tested.key.suite).second && !has_agent) {
      console.warn(
          fmt::format("the suite {} has no `agent.command`, so each run must name one", tested.key.suite));
    }
  }
  warn_of_doubtful_cases(project, console);
  for (const project::ImpactMapping& mapping : project.impact.mappings) {
    for (const Error& problem : unknown_suites(mapping, project)) console.warn(problem.full_text());
  }
  const std::vector<CaseKey> baselines = session.baselines().keys();
  for (const CaseKey& key : baselines) session.baselines().load(key);
  warn_of_stored_secrets(session, baselines, console);

  const std::string cases =
      project.cases.empty()
          ? "no declared case, so the agent runs as a script"
          : fmt::format("{} in {}", count_of(project.cases.size(), "case"), count_of(suites.size(), "suite"));
  console.say(fmt::format("valid: {}; {}", cases, count_of(baselines.size(), "baseline")));
  return exit_code::success;
}

}  // namespace trodden::workflow
