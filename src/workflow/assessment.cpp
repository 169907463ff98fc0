#include "workflow/assessment.hpp"

#include "trodden/capture/recording_diff.hpp"

#include "trodden/check/bundle.hpp"
#include "trodden/check/verdict.hpp"
#include "trodden/compare/learn.hpp"
#include "trodden/mocks/failures.hpp"
#include "workflow/judges.hpp"

namespace trodden::workflow {
namespace {

bool is_suspicious(const compare::Comparison& comparison) {
  return comparison.severity() == compare::Severity::suspicious;
}

/// Compares, and returns whether the run matched a minority that does not count. It is then shown
/// against the majority, so that the report says what it did wrong.
bool compare_with(Baseline& baseline, check::CaseResult& result, const compare::Criteria& standard,
                  bool minority_differs) {
  bool matched_minority = false;
  result.comparison = compare::compare(baseline, *result.run, standard);
  while (minority_differs && result.comparison.is_minority && !is_suspicious(result.comparison)) {
    matched_minority = true;
    baseline.variants.erase(baseline.variants.begin() + static_cast<ptrdiff_t>(result.comparison.variant));
    result.comparison = compare::compare(baseline, *result.run, standard);
  }
  if (matched_minority)
    result.notes.emplace_back("This run matches a variant that only a minority of the recordings showed.");
  return matched_minority;
}

void count_sample(check::CaseResult& result, bool is_first, bool matched_minority) {
  const int off = is_suspicious(result.comparison) ? 1 : 0;
  check::Samples& samples = result.samples;
  samples.runs = 1;
  samples.runs_off = off;
  if (!is_first) return;
  samples.first_runs = 1;
  samples.first_runs_off = off;
  samples.first_runs_minority = matched_minority ? off : 0;
}

void relate_recordings(const Session& session, check::CaseResult& result, const project::Suite& suite) {
  if (is_suspicious(result.comparison) && lacks_capture(session, result.key, suite))
    result.notes.emplace_back(capture_reminder);
  if (!result.recording) return;
  const project::Rules& rules = suite.rules;
  const SharedRecording stored = session.baselines().load_recording(result.key);
  if (is_suspicious(result.comparison) && stored) {
    result.notes.push_back(capture::first_difference(*stored, *result.recording, rules));
  }
  if (result.verdict == check::Verdict::pass && !recording_is_outdated(stored, result.recording, rules)) {
    result.recording = nullptr;
  }
}

/// What may become a baseline must not set the time that live runs are held to.
void forget_latency(check::CaseResult& result) {
  Trajectory run = *result.run;
  run.usage.latency_ms.reset();
  result.run = std::make_shared<const Trajectory>(std::move(run));
}

void judge_run(Session& session, const CaseRun& run, std::optional<store::StoredBaseline> stored,
               const Yardstick& yardstick, check::CaseResult& result) {
  const project::Case& tested = run.tested;
  const bool replayed = run.outcome.traffic.replayed_calls > 0;
  if (stored && tested.snapshot) {
    Baseline& baseline = stored->baseline;
    const compare::Criteria standard = session.standard_for(*tested.suite);
    result.samples.recordings = baseline.recorded_runs();
    if (yardstick.minority_differs)
      result.samples.recordings_off = compare::minority_runs(baseline, standard);
    const bool matched_minority =
        compare_with(baseline, result, standard, yardstick.minority_differs && !replayed);
    if (!replayed) count_sample(result, yardstick.is_first_sample, matched_minority);
    if (!result.comparison.changes.empty() && !same_json(baseline.input, result.input)) {
      result.notes.emplace_back("The case's input is not the one that was recorded.");
    }
  }
  if (stored) {
    Variant& nearest = stored->baseline.variants.at(result.comparison.variant);
    result.accepted = std::make_shared<const Trajectory>(std::move(nearest.trajectory));
  }

  const Trajectory* reference =
      !stored && yardstick.will_be_stored ? result.run.get() : result.accepted.get();
  result.failures =
      check::failures_of(tested, {.run = *result.run,
                                  .accepted = reference,
                                  .commands = run.outcome.commands,
                                  .mock_failures = mocks::failures_of(tested, run.mocks, *result.run),
                                  .replayed = replayed,
                                  .judge = session.judges().rubric_judge(tested),
                                  .redactor = &session.redactor()});
  if (tested.suite->bundle) {
    for (check::Failure& failure : check::contract_failures(tested, *result.run, session.redactor()))
      result.failures.push_back(std::move(failure));
  }
  if (result.failures.empty() && !is_suspicious(result.comparison)) {
    if (auto refusal = mocks::refusal_failure(*result.run)) result.failures.push_back(std::move(*refusal));
  }
  result.verdict = check::verdict_of(result, !stored && tested.snapshot && !tested.suite->bundle);
  result.passes = result.verdict <= check::Verdict::new_case ? 1 : 0;
  if (replayed) forget_latency(result);
  if (stored) relate_recordings(session, result, *tested.suite);
}

}  // namespace

check::CaseResult describe_run(const project::Case& tested, runner::Outcome& outcome) {
  check::CaseResult result;
  result.key = tested.key;
  result.location = tested.location;
  result.input = std::move(outcome.input);
  result.tags = std::move(outcome.tags);
  result.framework = std::move(outcome.framework);
  result.blocking = tested.blocking;
  result.snapshot = tested.snapshot;
  result.log = std::move(outcome.log);
  result.usage = outcome.trajectory.usage;
  result.run = std::make_shared<const Trajectory>(std::move(outcome.trajectory));
  if (outcome.traffic.live_calls > 0) result.recording = std::move(outcome.traffic.recording);
  return result;
}

check::CaseResult assess(Session& session, CaseRun run, const Yardstick& yardstick) {
  check::CaseResult result = describe_run(run.tested, run.outcome);
  std::optional<store::StoredBaseline> stored;
  try {
    stored = yardstick.baseline_of(result.key);
    if (stored && (run.outcome.traffic.error || result.recording)) {
      if (const auto kept = session.baselines().load_recording(result.key)) capture::check_recording(*kept);
    }
  } catch (const Error& error) {
    return unreadable_baseline(std::move(result), error);
  }
  if (stored) result.baseline_digest = stored->digest;

  const capture::TrafficSummary& traffic = run.outcome.traffic;
  if (traffic.stale) return without_judgement(std::move(result), check::Verdict::stale, *traffic.stale);
  if (const auto& cause = traffic.error ? traffic.error : run.outcome.error) {
    if (traffic.error || !mocks::stopped_at_refusal(*result.run))
      return without_judgement(std::move(result), check::Verdict::error, *cause);
    result.notes.emplace_back("The agent stopped at the call that had no mock.");
  }
  try {
    judge_run(session, run, std::move(stored), yardstick, result);
  } catch (const Error& error) {
    // A judge or a pattern that fails is no reason to pass, nor to give up the other cases.
    return without_judgement(std::move(result), check::Verdict::error,
                             session.redactor().redact(error.full_text()));
  }
  return result;
}

check::CaseResult without_judgement(check::CaseResult result, check::Verdict verdict, std::string cause) {
  result.verdict = verdict;
  result.error = std::move(cause);
  result.passes = 0;
  result.comparison = {.stability = 0};
  result.recording = nullptr;
  return result;
}

check::CaseResult unreadable_baseline(check::CaseResult result, const Error& error) {
  result.baseline_unreadable = true;
  return without_judgement(std::move(result), check::Verdict::error, error.full_text());
}

check::CaseResult missing_case(const CaseKey& key) {
  return {
      .key = key, .verdict = check::Verdict::missing, .comparison = {.stability = 0}, .runs = 0, .passes = 0};
}

check::CaseResult baseline_without_case(const Session& session, const CaseKey& key) {
  try {
    session.baselines().load(key);
  } catch (const Error& error) {
    return unreadable_baseline(missing_case(key), error);
  }
  return missing_case(key);
}

bool lacks_capture(const Session& session, const CaseKey& key, const project::Suite& suite) {
  return suite.agent.capture.empty() && session.baselines().load_recording(key);
}

bool recording_is_outdated(const SharedRecording& stored, const SharedRecording& live,
                           const project::Rules& rules) {
  return live && !(stored && capture::same_requests(*stored, *live, rules));
}

}  // namespace trodden::workflow
