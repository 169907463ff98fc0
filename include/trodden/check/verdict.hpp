#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "trodden/check/result.hpp"

namespace trodden::check {

/// The verdict of one run that neither crashed nor went stale.
Verdict verdict_of(const CaseResult& run, bool lacks_baseline);
/// Counts a further run of the same case into `total`, which goes on to show the worse of the two.
void add_run(CaseResult& total, CaseResult run);

bool fails_run(const CaseResult& result, const RunResult& run);
int exit_code_of(const RunResult& run);
/// Whether `approve` may take this case's run.
bool is_approvable(const CaseResult& result);

/// For `approve --usage`: drops the failures that only say that usage grew against the baseline.
void forgive_usage_drift(CaseResult& result);

struct Summary {
  size_t total = 0;
  size_t passed = 0;
  size_t drifted = 0;
  size_t regressed = 0;
  size_t failed = 0;
  size_t flaky = 0;
  size_t new_cases = 0;
  size_t missing = 0;
  size_t stale = 0;
  size_t errors = 0;
  size_t suspicious = 0;  ///< Cases of this severity.
  size_t expected = 0;
  size_t regressions = 0;  ///< Cases that fail the run.
  int mean_stability = 100;
  Usage usage;
};
Summary summarize(const RunResult& run);

/// Failing and suspicious cases first; otherwise in their own order.
std::vector<const CaseResult*> worst_first(const RunResult& run);

/// The changes that share an id.
struct ChangeGroup {
  struct Value {
    const compare::Change* example = nullptr;
    std::vector<const CaseResult*> cases;
  };

  const compare::Change* example = nullptr;
  compare::Severity severity = compare::Severity::expected;  ///< The worst among them.
  std::vector<const CaseResult*> cases;
  std::vector<Value> values;  ///< Each distinct `after`, the commonest first.
};
/// Suspicious groups first, then the larger. They point into `run`.
std::vector<ChangeGroup> group_changes(const RunResult& run);

/// The first step whose tool was kept from running for want of a mock. Its error is not the tool's, so the
/// run is no baseline.
std::optional<size_t> refused_call(const Trajectory& run);

}  // namespace trodden::check
