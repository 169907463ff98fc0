#pragma once

#include <vector>

#include "trodden/check/result.hpp"
#include "trodden/project/project.hpp"

namespace trodden::check {

/// How the answer breaks the output contract of the case's bundle.
std::vector<Failure> contract_failures(const project::Case& tested, const Trajectory& run);
/// The bounds that a suite's bundle sets, not yet judged.
std::vector<Threshold> thresholds_of(const project::Suite& suite);
/// Fills in `actual` and `holds` of the run's thresholds, from its cases alone.
void judge_thresholds(RunResult& run);

}  // namespace trodden::check
