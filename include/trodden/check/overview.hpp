#pragma once

#include "trodden/check/result.hpp"

namespace trodden::check {

/// The counts of a report.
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
Summary summarize(const Report& report);

/// Failing and suspicious cases first; otherwise in their own order.
std::vector<const CaseResult*> worst_first(const Report& report);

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
/// Suspicious groups first, then the larger. They point into `report`.
std::vector<ChangeGroup> group_changes(const Report& report);

}  // namespace trodden::check
