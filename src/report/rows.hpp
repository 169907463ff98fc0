#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/lines.hpp"

namespace trodden::report {

/// A step of the baseline beside its counterpart in the run. It points into the case's result.
struct Row {
  size_t number = 0;
  const Step* before = nullptr;
  const Step* after = nullptr;
  std::vector<const compare::Change*> changes;
  compare::Severity severity = compare::Severity::none;
  char mark = ' ';  ///< '-' dropped, '+' added, '~' changed.

  const Step& step() const { return after != nullptr ? *after : *before; }
};

std::vector<Row> rows_of(const Trajectory& run);
/// In the order of the alignment. With no baseline to align with, the run's steps, unmarked.
std::vector<Row> rows_of(const check::RunResult& run);

/// "8 unchanged steps", or "8 more steps" where some of them changed.
std::string fold_label(std::span<const Row> rows);

/// Of equal severity, a change to a call or to the answer comes before one to a message on the way.
std::vector<const compare::Change*> changes_worst_first(const check::RunResult& run);
compare::Severity answer_severity(const check::RunResult& run);

/// The rows as the table shows them, with unchanged stretches folded, and then the answer.
Lines step_lines(const check::CaseResult& result, const Style& style);

}  // namespace trodden::report
