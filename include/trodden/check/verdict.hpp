#pragma once

#include "trodden/check/result.hpp"

namespace trodden::check {

/// The verdict of one run that neither crashed nor went stale.
Verdict verdict_of(const RunResult& run, bool lacks_baseline);
/// Counts a run into its case, which goes on to show the worst.
void add_run(CaseResult& total, RunResult run);
CaseResult case_of(RunResult only_run);
/// The case as it stands against the baseline that its runs have just become.
CaseResult once_stored(CaseResult result, std::string baseline_digest);

bool fails_run(const CaseResult& result, const Report& report);
int exit_code_of(const Report& report);
/// Whether the run may become a baseline.
bool is_approvable(const RunResult& run);

/// For `approve --usage`: drops the failures that only say that usage grew against the baseline.
void forgive_usage_drift(CaseResult& result);

/// The first step whose tool was kept from running for want of a mock. Its error is not the tool's, so the
/// run is no baseline.
std::optional<size_t> refused_call(const Trajectory& run);

}  // namespace trodden::check
