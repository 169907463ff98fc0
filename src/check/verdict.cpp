#include "trodden/check/verdict.hpp"

#include <algorithm>

#include "trodden/support/text.hpp"

namespace trodden::check {
namespace {

/// A bundle's thresholds stand in for its contract and assertions. They excuse no budget and no change.
bool thresholds_decide(const CaseResult& result, const Report& report) {
  const auto is_budget = [](const Failure& failure) { return failure.kind == "budget"; };
  if (std::any_of(result.shown.failures.begin(), result.shown.failures.end(), is_budget)) return false;
  const compare::Severity severity = result.shown.comparison.severity();
  if (severity == compare::Severity::suspicious || result.samples.runs_off > 0) return false;
  if (report.strict && severity == compare::Severity::expected) return false;
  return std::any_of(report.thresholds.begin(), report.thresholds.end(),
                     [&](const Threshold& threshold) { return threshold.suite == result.key().suite; });
}

}  // namespace

Verdict verdict_of(const RunResult& run, bool lacks_baseline) {
  if (!run.failures.empty()) return Verdict::failed;
  if (lacks_baseline) return Verdict::new_case;
  switch (run.comparison.severity()) {
    case compare::Severity::suspicious: return Verdict::regressed;
    case compare::Severity::expected: return Verdict::drifted;
    default: return Verdict::pass;
  }
}

void add_run(CaseResult& total, RunResult run) {
  const bool is_first = total.runs++ == 0;
  if (run.verdict <= Verdict::new_case) ++total.passes;
  for (const auto count : {&Samples::runs, &Samples::runs_off, &Samples::first_runs, &Samples::first_runs_off,
                           &Samples::first_runs_minority})
    total.samples.*count += run.samples.*count;
  if (is_first || run.verdict > total.shown.verdict) std::swap(total.shown, run);
  if (!is_first) total.other_run_ids.push_back(std::move(run.id));
  total.samples.recorded_runs = total.shown.samples.recorded_runs;
  total.samples.recorded_runs_off = total.shown.samples.recorded_runs_off;
  total.is_flaky = total.shown.verdict == Verdict::regressed && total.passes > 0;
}

CaseResult case_of(RunResult only_run) {
  CaseResult result;
  add_run(result, std::move(only_run));
  return result;
}

CaseResult once_stored(CaseResult result, std::string baseline_digest) {
  RunResult& run = result.shown;
  run.comparison = {};
  run.verdict = verdict_of(run, false);
  run.accepted = nullptr;
  run.recording = nullptr;
  run.baseline_digest = std::move(baseline_digest);
  result.passes = result.runs;
  result.other_runs.clear();
  return result;
}

bool fails_run(const CaseResult& result, const Report& report) {
  if (result.shown.baseline_unreadable) return true;
  if (!result.shown.blocking) return false;
  switch (result.verdict()) {
    case Verdict::pass: return false;
    case Verdict::drifted: return report.strict;
    case Verdict::flaky: return !result.within_noise;
    case Verdict::failed: return !thresholds_decide(result, report);
    default: return true;
  }
}

int exit_code_of(const Report& report) {
  if (report.interrupted_by != 0) return exit_code::signal_base + report.interrupted_by;
  bool regressed = report.stopped || (report.gate && report.gate->suite_is_worse);
  for (const Threshold& threshold : report.thresholds)
    regressed = regressed || (report.is_whole() && !threshold.holds);
  bool crashed = false;
  for (const CaseResult& result : report.cases) {
    if (result.shown.baseline_unreadable) return exit_code::usage;
    if (!fails_run(result, report)) continue;
    regressed = true;
    crashed = crashed || result.verdict() == Verdict::error;
  }
  if (crashed) return exit_code::agent_error;
  return regressed ? exit_code::regression : exit_code::success;
}

void forgive_usage_drift(CaseResult& result) {
  RunResult& run = result.shown;
  // Of several runs, another may have failed for another reason.
  if (run.verdict != Verdict::failed || result.runs > 1) return;
  if (run.comparison.severity() == compare::Severity::suspicious) return;
  std::erase_if(run.failures, [](const Failure& failure) {
    return failure.kind == "budget" && contains(failure.rule, "_increase");
  });
  run.verdict = verdict_of(run, run.baseline_digest.empty());
}

std::optional<size_t> refused_call(const Trajectory& run) {
  for (size_t i = 0; i < run.steps.size(); ++i) {
    if (run.steps[i].refused) return i;
  }
  return std::nullopt;
}

bool is_approvable(const RunResult& run) {
  const bool ran_cleanly = run.verdict <= Verdict::regressed && run.verdict != Verdict::missing;
  return ran_cleanly && run.failures.empty() && !run.error &&
         !(run.trajectory && refused_call(*run.trajectory));
}

}  // namespace trodden::check
