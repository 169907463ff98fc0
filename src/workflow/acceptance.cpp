#include "workflow/acceptance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "trodden/check/assertions.hpp"
#include "trodden/check/verdict.hpp"
#include "trodden/compare/learn.hpp"
#include "workflow/assessment.hpp"
#include "workflow/record_summary.hpp"

namespace trodden::workflow {
namespace {

Trajectory trajectory_shown(Session& session, const check::CaseResult& shown) {
  if (shown.run) return *shown.run;
  if (std::optional<Trajectory> kept = session.history().trajectory_of(shown.run_id)) return std::move(*kept);
  throw Error(fmt::format("the run of {} is not at hand", shown.key.text()),
              "Run it again with `trodden run`.");
}

/// A report leaves out the run of a case that passed: it did as its variant, at a cost of its own.
Trajectory run_that_passed(const Baseline& baseline, const check::CaseResult& shown) {
  Trajectory run =
      baseline.variants[std::min(shown.comparison.variant, baseline.variants.size() - 1)].trajectory;
  run.usage = shown.usage;
  if (shown.snapshot && shown.samples.runs == 0) run.usage.latency_ms.reset();  // It was a replay.
  return run;
}

std::set<std::string> runs_annotated_fail(Session& session, const check::CaseResult& shown) {
  if (shown.run_id.empty()) return {};  // It comes from a report, and not from this store.
  const store::RunFilter filter{
      .cases = {shown.key.text()}, .limit = std::numeric_limits<int64_t>::max(), .annotated = {"fail"}};
  std::set<std::string> ids;
  for (store::RunSummary& run : session.history().list(filter)) ids.insert(std::move(run.id));
  return ids;
}

std::optional<std::string> obstacle_in_annotations(Session& session, const check::CaseResult& shown) {
  if (!runs_annotated_fail(session, shown).contains(shown.run_id)) return std::nullopt;
  const store::StoredRun run = session.history().find(shown.run_id);
  const store::Annotation* failing = run.failing_annotation();
  if (failing == nullptr) return std::nullopt;
  return fmt::format(
      "it is annotated fail{} (if it is right after all: trodden annotate {}{} --verdict pass)",
      failing->note.empty() ? "" : ": " + failing->note, shown.run_id,
      failing->step ? fmt::format(" --step {}", *failing->step) : "");
}

/// The run shown, and then those of the case's other runs that are still at hand and not annotated fail.
std::vector<Trajectory> runs_of_case(Session& session, const check::CaseResult& shown, Trajectory run) {
  std::vector<Trajectory> runs{std::move(run)};
  std::vector<std::string> ids = shown.other_run_ids;
  const std::set<std::string> failing = runs_annotated_fail(session, shown);
  const size_t left_out = std::erase_if(ids, [&](const std::string& id) { return failing.contains(id); });
  // Only the history knows which run has which id.
  if (left_out == 0 && !shown.other_runs.empty()) {
    for (const auto& other : shown.other_runs) runs.push_back(*other);
    return runs;
  }
  for (const std::string& id : ids) {
    if (std::optional<Trajectory> kept = session.history().trajectory_of(id))
      runs.push_back(std::move(*kept));
  }
  return runs;
}

/// A baseline of the case's runs. Where they were not all judged to pass, only the first was looked at, so
/// those that do something else are left out.
Baseline baseline_of_runs(Baseline empty, const std::vector<Trajectory>& runs, const check::CaseResult& shown,
                          const compare::Criteria& standard) {
  return shown.verdict <= check::Verdict::drifted
             ? compare::with_runs(std::move(empty), runs, standard)
             : compare::with_runs_like_first(std::move(empty), runs, standard);
}

/// The changes against the stored baseline that the result does not list: those of the case's other runs,
/// and under `migrate` those that both models share.
std::vector<compare::Change> unlisted_changes(Session& session, const check::CaseResult& shown,
                                              bool migrated) {
  auto runs = shown.other_runs;
  if (migrated && shown.run) runs.push_back(shown.run);
  if (runs.empty()) return {};
  const std::optional<store::StoredBaseline> stored = session.baselines().load(shown.key);
  if (!stored) return {};
  const compare::Criteria standard = session.standard_for(*session.project().case_for(shown.key).suite);
  std::vector<compare::Change> changes;
  for (const auto& run : runs) {
    for (compare::Change& change : compare::compare(stored->baseline, *run, standard).changes)
      changes.push_back(std::move(change));
  }
  return changes;
}

bool only_usage_drifted(check::CaseResult shown) {
  check::forgive_usage_drift(shown);
  return check::is_approvable(shown);
}

}  // namespace

std::optional<std::string> obstacle_to(Session& session, const check::CaseResult& shown) {
  if (check::is_approvable(shown)) return obstacle_in_annotations(session, shown);
  if (shown.verdict <= check::Verdict::flaky && shown.run && check::refused_call(*shown.run)) {
    return "a tool was not run for want of a mock: run it again with --real-tools";
  }
  switch (shown.verdict) {
    case check::Verdict::missing: return "it is MISSING: `trodden baseline prune` removes such baselines";
    case check::Verdict::stale: return "it is STALE: run it with --replay-or-live first";
    case check::Verdict::error: return "it is an ERROR: fix the cause and run it again";
    default:
      return only_usage_drifted(shown)
                 ? "it FAILED a drift budget: `trodden approve --usage` accepts the new figures"
                 : "it FAILED an assertion or a budget: fix the agent or the check";
  }
}

std::optional<std::string> reason_to_leave_out(Session& session, const check::CaseResult& shown,
                                               const Sweep& sweep) {
  if (shown.verdict == check::Verdict::flaky && !sweep.named.contains(shown.key))
    return "it is FLAKY: name it to accept the run shown";
  if (sweep.only_expected && shown.verdict != check::Verdict::drifted)
    return fmt::format("it is {}", name_of(shown.verdict));
  if (sweep.change_ids.empty() && !sweep.only_expected) return std::nullopt;

  const auto is_named = [&](const compare::Change& change) { return sweep.change_ids.contains(change.id); };
  std::set<std::string> others;
  const auto note_others = [&](const std::vector<compare::Change>& changes) {
    for (const compare::Change& change : changes) {
      if (change.severity == compare::Severity::suspicious && !is_named(change))
        others.insert(fmt::format("{} ({})", change.id, change.summary));
    }
  };
  const std::vector<compare::Change>& listed = shown.comparison.changes;
  note_others(listed);
  note_others(unlisted_changes(session, shown, sweep.migrated));
  if (!others.empty()) return fmt::format("it has {}", fmt::join(others, ", "));
  if (sweep.change_ids.empty() || std::any_of(listed.begin(), listed.end(), is_named)) return std::nullopt;
  return "it has none of those changes";
}

bool is_already_accepted(Session& session, const check::CaseResult& shown) {
  const std::optional<store::StoredBaseline> stored = session.baselines().load(shown.key);
  if (!stored || stored->digest == shown.baseline_digest) return false;
  const compare::Criteria standard = session.standard_for(*session.project().case_for(shown.key).suite);
  return compare::compare(stored->baseline, trajectory_shown(session, shown), standard).changes.empty();
}

bool runs_disagree(Session& session, const check::CaseResult& shown) {
  if (shown.other_run_ids.empty()) return false;
  const std::optional<store::StoredBaseline> stored = session.baselines().load(shown.key);
  Baseline empty{.key = shown.key};
  if (stored) empty.freed = stored->baseline.freed;
  const std::vector<Trajectory> runs = runs_of_case(session, shown, trajectory_shown(session, shown));
  const compare::Criteria standard = session.standard_for(*session.project().case_for(shown.key).suite);
  return baseline_of_runs(std::move(empty), runs, shown, standard).recorded_runs() < std::ssize(runs);
}

Acceptance accept_run(Session& session, const check::CaseResult& shown, const AcceptanceOptions& options) {
  if (const auto obstacle = obstacle_to(session, shown))
    throw Error(fmt::format("{} cannot be approved, since {}", shown.key.text(), *obstacle));
  std::optional<store::StoredBaseline> stored = session.baselines().load(shown.key);
  if ((stored ? stored->digest : "") != shown.baseline_digest) {
    throw Error(fmt::format("the baseline of {} has changed since this run", shown.key.text()),
                "Run it again, to see the changes against the baseline as it is now.");
  }

  const project::Case tested = session.project().case_for(shown.key);
  const compare::Criteria standard = session.standard_for(*tested.suite);
  if (shown.recording) capture::check_recording(*shown.recording);  // It may come from a report.
  const bool is_bare_pass = !shown.run && shown.run_id.empty() && shown.verdict == check::Verdict::pass;
  Trajectory run =
      stored && is_bare_pass ? run_that_passed(stored->baseline, shown) : trajectory_shown(session, shown);
  // The assertions may have been edited since, and a report may claim anything.
  if (const auto broken = check::failures_in_trajectory(tested, run, session.redactor()); !broken.empty()) {
    throw Error(fmt::format("{} cannot be approved, since its run breaks the assertion {}: {}",
                            shown.key.text(), broken.front().rule, broken.front().message));
  }
  // A replay has no latency of its own.
  if (stored && !run.usage.latency_ms)
    run.usage.latency_ms = stored->baseline.variants.front().trajectory.usage.latency_ms;
  Baseline baseline = stored ? std::move(stored->baseline) : Baseline{.key = shown.key};
  // Under the gate a run may regress by matching a minority variant, which must then replace the rest.
  // Under `migrate` it was shown against the other model, and may pass there and regress here.
  compare::Severity severity = stored ? shown.comparison.severity() : compare::Severity::suspicious;
  if (severity != compare::Severity::suspicious)
    severity = compare::compare(baseline, run, standard).severity();
  const bool passes = severity == compare::Severity::none;

  const Baseline previous{.freed = baseline.freed};
  if (options.as_variant) {
    baseline = compare::with_runs(std::move(baseline), {run}, standard);
  } else if (severity == compare::Severity::suspicious) {
    baseline.variants.clear();
    baseline = baseline_of_runs(std::move(baseline), runs_of_case(session, shown, run), shown, standard);
  } else if (!passes) {
    baseline = compare::approved(std::move(baseline), run, standard);
  }
  if (options.with_usage)
    baseline.variants.at(compare::compare(baseline, run, standard).variant).trajectory.usage = run.usage;

  const bool rewrites = !passes || options.as_variant || options.with_usage;
  const bool refreshes =
      shown.recording && (rewrites || recording_is_outdated(session.baselines().load_recording(shown.key),
                                                            shown.recording, tested.suite->rules));
  if (options.command == "check") session.baselines().leave_to_test_runner(shown.key.suite);
  if (!rewrites && !refreshes) return {};
  baseline.input = shown.input;
  session.baselines().save(baseline, refreshes ? std::optional(shown.recording) : std::nullopt);
  return {rewrites ? Acceptance::Kind::written : Acceptance::Kind::recording_refreshed,
          describe_freed(baseline, &previous)};
}

std::string baseline_digest(const Session& session, const CaseKey& key) {
  const std::optional<store::StoredBaseline> stored = session.baselines().load(key);
  return stored ? stored->digest : "";
}

}  // namespace trodden::workflow
