#include <fmt/format.h>

#include <algorithm>

#include "trodden/check/verdict.hpp"
#include "trodden/compare/learn.hpp"
#include "trodden/report/escape.hpp"
#include "trodden/support/interrupt.hpp"
#include "trodden/support/unicode.hpp"
#include "trodden/workflow/run.hpp"
#include "workflow/assessment.hpp"
#include "workflow/record_summary.hpp"
#include "workflow/testing.hpp"

namespace trodden::workflow {
namespace {

using Disposition = RecordSummary::Disposition;

/// Whether the new runs tell nothing that the baseline does not. Fewer runs of its one behaviour
/// are no reason to forget how often it was seen.
bool confirms_baseline(const Baseline& old, const Baseline& fresh, const std::vector<Trajectory>& runs,
                       const compare::Criteria& standard) {
  if (!same_json(old.input, fresh.input)) return false;
  if (compare::same_behaviour(old, fresh, standard)) return true;
  return old.variants.size() == 1 && old.variants.front().occasional.empty() &&
         fresh.recorded_runs() <= old.recorded_runs() &&
         std::all_of(runs.begin(), runs.end(), [&](const Trajectory& run) {
           return compare::compare(old, run, standard).changes.empty();
         });
}

/// Replay should show the usual behaviour, so its traffic comes from a run of the commonest variant.
SharedRecording typical_recording(const Baseline& baseline, const std::map<int, check::CaseResult>& runs,
                                  const compare::Criteria& standard) {
  for (const auto& [index, result] : runs) {
    if (result.recording && compare::compare(baseline, *result.run, standard).variant == 0)
      return result.recording;
  }
  return runs.begin()->second.recording;
}

class Recorder {
 public:
  Recorder(Session& session, const RunOptions& options, bool update, Console& console)
      : session_(session),
        options_(options),
        update_(update),
        scope_(session, options),
        execution_(session, options, scope_, console) {}

  check::RunResult record() {
    Round round{.runs = options_.runs, .model = options_.model};
    if (scope_.is_declared()) round.only = cases_to_run();
    execution_.run(round, [this](CaseRun run) { return take(std::move(run)); });
    // A script may announce a case any number of times, so its cases wait for its end.
    for (auto& [position, runs] : pending_) {
      const bool has_failure = std::any_of(runs.begin(), runs.end(),
                                           [](const auto& run) { return !check::is_approvable(run.second); });
      if (!execution_.was_cut_short() || has_failure || std::ssize(runs) >= options_.runs)
        conclude(position, std::exchange(runs, {}));
    }
    session_.history().note_announced(execution_.announced());
    execution_.check_selection();
    if (concluded_.empty() && !execution_.was_cut_short())
      throw scope_.nothing_selected(execution_.announced());

    check::RunResult result{
        .command = "record", .interrupted_by = interrupt::signal_number(), .stopped = execution_.overspent()};
    for (auto& [position, tested] : concluded_) result.cases.push_back(std::move(tested));
    return result;
  }

  std::string summary() const { return summary_.text(session_.project().baselines); }

 private:
  using Runs = std::map<int, check::CaseResult>;

  /// No model is paid for a case that would be skipped, or whose baseline cannot be replaced.
  std::map<CaseKey, int> cases_to_run() {
    std::map<CaseKey, int> wanted;
    for (size_t position = 0; position < scope_.declared().size(); ++position) {
      const project::Case& tested = *scope_.declared()[position];
      const check::CaseResult not_run{.key = tested.key, .location = tested.location, .runs = 0, .passes = 0};
      try {
        if (!session_.baselines().load(tested.key) || update_) {
          wanted[tested.key] = options_.runs;
        } else {
          skip(position, not_run);
        }
      } catch (const Error& error) {
        settle(position, unreadable_baseline(not_run, error), Disposition::refused);
      }
    }
    return wanted;
  }

  bool take(CaseRun run) {
    const size_t position = run.position;
    const int index = run.run;
    const auto no_baseline = [](const CaseKey& /*key*/) { return std::nullopt; };
    check::CaseResult result =
        assess(session_, std::move(run), {.baseline_of = no_baseline, .will_be_stored = true});
    result.model = options_.model.value_or("");
    result.run_id = session_.history().add(result, "record", !check::is_approvable(result));
    const bool fails = !check::is_approvable(result);

    std::unique_lock lock(mutex_);
    pending_[position].emplace(index, std::move(result));
    if (scope_.is_declared() && std::ssize(pending_[position]) == options_.runs) {
      Runs runs = std::move(pending_.extract(position).mapped());
      lock.unlock();
      conclude(position, runs);
    }
    return fails;
  }

  void conclude(size_t position, const Runs& runs) {
    check::CaseResult result = runs.begin()->second;
    std::for_each(std::next(runs.begin()), runs.end(),
                  [&](const auto& run) { check::add_run(result, run.second); });
    std::optional<store::StoredBaseline> stored;
    try {
      stored = session_.baselines().load(result.key);
    } catch (const Error& error) {
      return settle(position, unreadable_baseline(std::move(result), error), Disposition::refused);
    }
    if (!check::is_approvable(result)) return settle(position, std::move(result), Disposition::refused);
    if (stored && !update_) return skip(position, std::move(result));
    if (stored && result.run->steps.empty() &&
        lacks_capture(session_, result.key, *session_.project().case_for(result.key).suite)) {
      const std::string cause = fmt::format(
          "this run shows no step, so the baseline was kept\n{} To record the answer alone, delete the "
          "baseline.",
          capture_reminder);
      return settle(position, without_judgement(std::move(result), check::Verdict::error, cause),
                    Disposition::refused);
    }
    const Disposition disposition = write(result, runs, stored ? &stored->baseline : nullptr);
    settle(position, std::move(result), disposition);
  }

  Disposition write(check::CaseResult& result, const Runs& runs, const Baseline* old) {
    const project::Case tested = session_.project().case_for(result.key);
    const compare::Criteria standard = session_.standard_for(*tested.suite);
    std::vector<Trajectory> trajectories;
    for (const auto& run : runs) trajectories.push_back(*run.second.run);
    Baseline fresh{.key = result.key, .input = result.input};
    if (old != nullptr) fresh.freed = old->freed;
    fresh = compare::with_runs(std::move(fresh), trajectories, standard);
    const SharedRecording recording = typical_recording(fresh, runs, standard);

    if (old != nullptr && confirms_baseline(*old, fresh, trajectories, standard)) {
      const bool refresh = recording_is_outdated(session_.baselines().load_recording(result.key), recording,
                                                 tested.suite->rules);
      if (refresh) session_.baselines().save(*old, recording);
      result.notes = {refresh ? "recorded: its model traffic only" : "unchanged"};
      return refresh ? Disposition::written : Disposition::unchanged;
    }
    session_.baselines().save(fresh, recording);
    result.notes = describe_freed(fresh, old);
    result.notes.insert(result.notes.begin(), "recorded: " + describe_recorded(fresh));
    if (const auto warning = event_left_in_log(result.log)) result.notes.push_back("warning: " + *warning);
    for (const std::string& warning : compare::warnings_about(fresh, standard))
      result.notes.push_back("warning: " + warning);
    const std::lock_guard lock(mutex_);
    summary_.note_tools(fresh, tested.suite->rules);
    return Disposition::written;
  }

  void skip(size_t position, check::CaseResult result) {
    result.notes = {"skipped: it already has a baseline"};
    settle(position, std::move(result), Disposition::skipped);
  }

  void settle(size_t position, check::CaseResult result, Disposition disposition) {
    if (disposition != Disposition::refused) {
      result.verdict = check::Verdict::pass;
      result.run.reset();
      result.recording = nullptr;
    }
    result.disposition = disposition_name(disposition);
    const std::lock_guard lock(mutex_);
    summary_.count(disposition);
    concluded_.emplace(position, std::move(result));
  }

  Session& session_;
  const RunOptions& options_;
  bool update_;
  Scope scope_;
  Execution execution_;

  std::mutex mutex_;  ///< Guards what follows.
  std::map<size_t, Runs> pending_;
  std::map<size_t, check::CaseResult> concluded_;
  RecordSummary summary_;
};

std::string record_table(const check::RunResult& result, const std::string& summary,
                         const report::Style& style) {
  std::string table;
  for (const check::CaseResult& tested : result.cases) {
    if (tested.verdict != check::Verdict::pass) {
      table += report::render_case(tested, style);
      continue;
    }
    std::string lines = printable(tested.key.text());
    for (const std::string& note : tested.notes) lines += "  " + printable(note) + "\n";
    table += report::log_text(lines);
  }
  if (result.stopped) table += printable(*result.stopped) + "\n";
  return table + report::log_text(summary) + "\n";
}

}  // namespace

int record(const RunOptions& options, bool update, Console& console) {
  Session session(options.project);
  session.history();
  Recorder recorder(session, options, update, console);
  const check::RunResult result = recorder.record();
  const auto table = [&](const report::Style& style) {
    return record_table(result, recorder.summary(), style);
  };
  return publish(session, result, options.output, console, report::Detail::brief, table);
}

}  // namespace trodden::workflow
