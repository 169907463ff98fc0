#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "trodden/compare/compare.hpp"
#include "trodden/store/baselines.hpp"
#include "trodden/store/history.hpp"
#include "trodden/trajectory/redactor.hpp"
#include "trodden/workflow/console.hpp"
#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

class Judges;

/// A loaded project with its stores. Safe to use from several threads.
class Session {
 public:
  explicit Session(ProjectOptions options);
  ~Session();

  const ProjectOptions& options() const { return options_; }
  const project::Project& project() const { return project_; }
  const Redactor& redactor() const { return redactor_; }
  const store::BaselineStore& baselines() const { return baselines_; }
  fs::path database() const;
  /// Where the project came from, redacted: it is kept with each run.
  Json origin() const;
  /// Opened at first use.
  store::History& history();
  Judges& judges() { return *judges_; }
  compare::Criteria standard_for(const project::Suite& suite);

 private:
  ProjectOptions options_;
  project::Project project_;
  Redactor redactor_;
  store::BaselineStore baselines_;
  std::unique_ptr<Judges> judges_;
  std::mutex history_mutex_;
  std::optional<store::History> history_;
};

/// The way back from Session::origin(). Its command is relative to the origin's "folder".
project::Source source_from_origin(const Json& origin);

/// A YAML file that a run named has cases and rules of its own, so the session is opened again with it.
/// The run's agent does not matter.
void return_to_named_files(std::unique_ptr<Session>& session, const Json& origin);

}  // namespace trodden::workflow
