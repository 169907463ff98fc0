#pragma once

#include <vector>

#include "trodden/check/result.hpp"

// The statistical gate. docs/noise.md explains the method.
namespace trodden::check {

/// With fewer, nothing is known of a case's noise, and the plain gate applies.
constexpr int recorded_runs_for_gate = 3;

/// How many more runs each case needs before the evidence decides it. A shard gives the number of cases in
/// the whole run, so that it gathers as much evidence as `merge` will ask for.
std::vector<int> further_runs_needed(const std::vector<CaseResult>& cases, size_t cases_in_whole = 0);

/// Judges the cases' samples as a whole: sets `within_noise` on each, and the run's `gate`. It may be
/// called again on the cases of several shards together.
void apply_statistical_gate(Report& report, size_t cases_in_whole = 0);

}  // namespace trodden::check
