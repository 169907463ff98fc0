#pragma once

#include <vector>

#include "trodden/check/result.hpp"
#include "trodden/project/project.hpp"
#include "trodden/trajectory/redactor.hpp"

namespace trodden::check {

/// Whether the case is NEW until it is recorded. A bundle's contract is a test by itself.
bool needs_baseline(const project::Case& tested);
/// How the answer breaks the output contract of the case's bundle, if it has one. The row is redacted as the
/// answer was, so that a secret which the answer repeats is still found in it.
std::vector<Failure> contract_failures(const project::Case& tested, const Trajectory& run,
                                       const Redactor& redactor);
/// The bounds that a suite's bundle sets, not yet judged.
std::vector<Threshold> thresholds_of(const project::Suite& suite);
/// Fills in `actual` and `holds` of the report's thresholds, from its cases alone.
void judge_thresholds(Report& report);

}  // namespace trodden::check
