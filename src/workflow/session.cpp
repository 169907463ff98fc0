#include "workflow/session.hpp"

#include "workflow/judges.hpp"

namespace trodden::workflow {
namespace {

Redactor redactor_for(const project::Project& project) {
  std::vector<Environment> environments{current_environment(), project.defaults.suite->agent.env};
  for (const auto& suite : project.suites) environments.push_back(suite->agent.env);
  return {environments, project.redact};
}

}  // namespace

Session::Session(ProjectOptions options)
    : options_(std::move(options)),
      project_(project::load(options_.source)),
      redactor_(redactor_for(project_)),
      baselines_(project_.baselines),
      judges_(std::make_unique<Judges>(project_)) {}

Session::~Session() = default;

fs::path Session::database() const {
  if (options_.database) return fs::absolute(*options_.database);
  const std::optional<std::string> named = environment_variable("TRODDEN_DB");
  return named ? fs::absolute(*named) : project_.root / ".trodden" / "runs.db";
}

store::History& Session::history() {
  const std::lock_guard lock(history_mutex_);
  if (!history_) history_.emplace(database(), project_.history_max_megabytes);
  return *history_;
}

compare::Standard Session::standard_for(const project::Suite& suite) {
  return {suite.rules, judges_->answer_judge(suite)};
}

}  // namespace trodden::workflow
