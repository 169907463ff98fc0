#pragma once

#include <memory>

#include "trodden/check/assertions.hpp"
#include "trodden/compare/compare.hpp"
#include "trodden/trajectory/redactor.hpp"

namespace trodden::judges {

/// Runs a judge's program in a folder, and returns its standard output. Throws Error where it fails.
using RunCommand = std::function<std::string(const std::vector<std::string>& command, const fs::path& folder,
                                             const std::string& input)>;

/// A project's model and command judges, made at first use and kept. Safe to use from several threads.
class Judges {
 public:
  Judges(const project::Project& project, const Redactor& redactor, RunCommand run_command);
  ~Judges();

  /// Null unless the suite's judge is `llm` or `command`.
  compare::OutsideJudge* answer_judge(const project::Suite& suite);
  /// Null unless the case has an `llm_judge` assertion.
  check::RubricJudge* rubric_judge(const project::Case& tested);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace trodden::judges
