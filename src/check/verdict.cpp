#include "trodden/check/verdict.hpp"

#include <algorithm>

#include "trodden/support/names.hpp"
#include "trodden/support/text.hpp"

namespace trodden::check {
namespace {

constexpr Names<Verdict, 9> verdict_names{"PASS",  "DRIFTED", "NEW",   "MISSING", "REGRESSED",
                                          "FLAKY", "FAILED",  "ERROR", "STALE"};

Samples with_runs_of(Samples total, const Samples& more) {
  total.runs += more.runs;
  total.runs_off += more.runs_off;
  total.first_runs += more.first_runs;
  total.first_runs_off += more.first_runs_off;
  total.first_runs_minority += more.first_runs_minority;
  return total;
}

/// They stand in for the contract and the assertions, and excuse no budget and no change.
bool thresholds_decide(const CaseResult& result, const RunResult& run) {
  const auto is_budget = [](const Failure& failure) { return failure.kind == "budget"; };
  if (std::any_of(result.failures.begin(), result.failures.end(), is_budget)) return false;
  const compare::Severity severity = result.comparison.severity();
  if (severity == compare::Severity::suspicious || result.samples.runs_off > 0) return false;
  if (run.strict && severity == compare::Severity::expected) return false;
  return std::any_of(run.thresholds.begin(), run.thresholds.end(),
                     [&](const Threshold& threshold) { return threshold.suite == result.key.suite; });
}

}  // namespace

std::string_view name_of(Verdict verdict) { return verdict_names.of(verdict); }
std::optional<Verdict> verdict_named(std::string_view name) { return verdict_names.find(name); }

Verdict verdict_of(const CaseResult& run, bool lacks_baseline) {
  if (!run.failures.empty()) return Verdict::failed;
  if (lacks_baseline) return Verdict::new_case;
  switch (run.comparison.severity()) {
    case compare::Severity::suspicious: return Verdict::regressed;
    case compare::Severity::expected: return Verdict::drifted;
    default: return Verdict::pass;
  }
}

void add_run(CaseResult& total, CaseResult run) {
  const int runs = total.runs + run.runs;
  const int passes = total.passes + run.passes;
  const Samples samples = with_runs_of(total.samples, run.samples);
  std::vector<std::string> others = std::move(total.other_run_ids);
  others.push_back(run.verdict > total.verdict ? total.run_id : run.run_id);
  if (run.verdict > total.verdict) total = std::move(run);
  total.other_run_ids = std::move(others);
  total.runs = runs;
  total.passes = passes;
  total.samples = samples;
  if (total.verdict == Verdict::regressed && passes > 0) total.verdict = Verdict::flaky;
}

bool fails_run(const CaseResult& result, const RunResult& run) {
  if (result.baseline_unreadable) return true;
  if (!result.blocking) return false;
  switch (result.verdict) {
    case Verdict::pass: return false;
    case Verdict::drifted: return run.strict;
    case Verdict::flaky: return !result.within_noise;
    case Verdict::failed: return !thresholds_decide(result, run);
    default: return true;
  }
}

int exit_code_of(const RunResult& run) {
  if (run.interrupted_by != 0) return exit_code::signal_base + run.interrupted_by;
  bool regressed = run.stopped || (run.gate && run.gate->suite_is_worse);
  for (const Threshold& threshold : run.thresholds)
    regressed = regressed || (run.is_whole() && !threshold.holds);
  bool crashed = false;
  for (const CaseResult& result : run.cases) {
    if (result.baseline_unreadable) return exit_code::usage;
    if (!fails_run(result, run)) continue;
    regressed = true;
    crashed = crashed || result.verdict == Verdict::error;
  }
  if (crashed) return exit_code::agent_error;
  return regressed ? exit_code::regression : exit_code::success;
}

void forgive_usage_drift(CaseResult& result) {
  // Of several runs, another may have failed for another reason.
  if (result.verdict != Verdict::failed || result.runs > 1) return;
  if (result.comparison.severity() == compare::Severity::suspicious) return;
  std::erase_if(result.failures, [](const Failure& failure) {
    return failure.kind == "budget" && contains(failure.rule, "_increase");
  });
  result.verdict = verdict_of(result, result.baseline_digest.empty());
}

std::optional<size_t> refused_call(const Trajectory& run) {
  for (size_t i = 0; i < run.steps.size(); ++i) {
    if (run.steps[i].refused) return i;
  }
  return std::nullopt;
}

bool is_approvable(const CaseResult& result) {
  const bool ran_cleanly = result.verdict <= Verdict::flaky && result.verdict != Verdict::missing;
  return ran_cleanly && result.failures.empty() && !result.error &&
         !(result.run && refused_call(*result.run));
}

}  // namespace trodden::check
