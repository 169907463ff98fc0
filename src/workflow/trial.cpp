#include "workflow/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trodden/check/bundle.hpp"
#include "trodden/check/gate.hpp"
#include "trodden/check/verdict.hpp"
#include "trodden/compare/learn.hpp"
#include "trodden/support/interrupt.hpp"
#include "trodden/support/text.hpp"
#include "workflow/shards.hpp"

namespace trodden::workflow {
namespace {

using RunsByCase = std::map<CaseKey, int>;

/// A suite of thousands would otherwise hold every passing trajectory until the end.
bool needs_passing_runs(const RunOptions& options, const std::string& command) {
  const OutputOptions& output = options.output;
  const bool wants_page = output.format == report::Format::html ||
                          std::count(output.reports.begin(), output.reports.end(), report::Format::html) > 0;
  return output.verbose || wants_page || options.update_baseline || command == "migrate";
}

void forget_trajectories(check::CaseResult& result) {
  result.run.reset();
  result.accepted.reset();
  result.comparison.alignment = std::vector<compare::AlignedStep>();
  result.log = std::string();
}

}  // namespace

Trial::Trial(Session& session, const RunOptions& options, const Scope& scope, Console& console,
             std::string command, BaselineSource baseline_of)
    : session_(session),
      options_(options),
      scope_(scope),
      execution_(session, options, scope, console),
      yardstick_{
          .baseline_of = std::move(baseline_of),
          .minority_differs = options.gate.value_or(session.project().gate) == project::Gate::statistical,
          .will_be_stored = options.update_baseline},
      result_{.command = std::move(command), .strict = options.strict, .notes = scope.reasons()} {}

check::RunResult Trial::run(Round first) {
  model_ = first.model.value_or("");
  take_samples(first);
  yardstick_.is_first_sample = false;
  if (options_.mode != capture::Mode::replay) {
    look_again(std::move(first));
  } else if (options_.runs > 1 || options_.confirm > 0) {
    result_.notes.emplace_back("Each case ran once: a replay is no sample of the model's behaviour.");
  }
  return conclude();
}

check::RunResult Trial::read(const fs::path& events) {
  yardstick_.minority_differs = false;
  execution_.read(events, [this](CaseRun run) { return take(std::move(run)); });
  count_finished();
  return conclude();
}

void Trial::take_samples(Round round) {
  round.mode = options_.mode;
  if (options_.replay_where_recorded && scope_.is_declared()) {
    RunsByCase recorded;
    RunsByCase others;
    for (const project::Case* tested : scope_.declared()) {
      const bool can_replay =
          !tested->suite->agent.capture.empty() && session_.baselines().load_recording(tested->key);
      (can_replay ? recorded : others)[tested->key] = 1;
    }
    play({.only = recorded, .mode = capture::Mode::replay, .model = round.model});
    return play({.only = others, .model = round.model});
  }
  if (options_.replay_where_recorded) {
    const std::vector<CaseKey> keys = session_.baselines().keys();
    const auto has_recording = [&](const CaseKey& key) {
      return session_.baselines().load_recording(key) != nullptr;
    };
    if (std::any_of(keys.begin(), keys.end(), has_recording)) round.mode = capture::Mode::replay;
  }

  round.runs = round.mode == capture::Mode::live ? options_.runs : 1;
  play(round);
  if (round.mode != capture::Mode::replay_or_live || options_.runs == 1) return;
  round.mode = capture::Mode::live;
  round.only.emplace();
  for (size_t i = 0; i < trails_.size(); ++i) {
    const check::CaseResult& result = result_.cases[i];
    if (result.runs > 0 && !trails_[i].only_replayed)
      (*round.only)[result.key] = options_.runs - trails_[i].live_runs;
  }
  play(round);
}

void Trial::look_again(Round round) {
  const auto play_again = [&](const std::vector<int>& runs) {
    round.only.emplace();
    for (size_t i = 0; i < runs.size(); ++i) {
      if (runs[i] > 0 && !trails_[i].only_replayed) (*round.only)[result_.cases[i].key] = runs[i];
    }
    const auto count_runs = [&] {
      int total = 0;
      for (const check::CaseResult& result : result_.cases) total += result.runs;
      return total;
    };
    const int before = count_runs();
    play(round);
    return count_runs() > before;
  };

  std::vector<int> confirmations;
  for (const check::CaseResult& result : result_.cases) {
    confirmations.push_back(result.verdict == check::Verdict::regressed ? options_.confirm : 0);
  }
  play_again(confirmations);
  while (yardstick_.minority_differs &&
         play_again(
             check::further_runs_needed(result_.cases, scope_.cases_in_all_shards(execution_.announced())))) {
  }
}

void Trial::play(const Round& round) {
  execution_.run(round, [this](CaseRun run) { return take(std::move(run)); });
  count_finished();
}

bool Trial::take(CaseRun run) {
  const capture::TrafficSummary traffic{run.outcome.traffic.live_calls, run.outcome.traffic.replayed_calls,
                                        run.outcome.traffic.tokens_saved};
  const bool is_bundle = run.tested.suite->bundle != nullptr;
  Finished finished{run.position, run.run, traffic};
  check::CaseResult& result = finished.result = assess(session_, std::move(run), yardstick_);
  result.model = model_;
  result.run_id = session_.history().add(result, result_.command);
  const bool may_vary = options_.runs > 1 || finished.run > 0;
  if (result.verdict == check::Verdict::pass && !result.recording && !may_vary &&
      !needs_passing_runs(options_, result_.command)) {
    forget_trajectories(result);
  }

  // A gate or a bundle's thresholds may yet let it through.
  const bool undecided = (result.verdict == check::Verdict::regressed && yardstick_.minority_differs) ||
                         (result.verdict == check::Verdict::failed && is_bundle);
  const bool fails = check::fails_run(result, result_) && !undecided;
  const std::lock_guard lock(mutex_);
  traffic_.live_calls += traffic.live_calls;
  traffic_.replayed_calls += traffic.replayed_calls;
  traffic_.tokens_saved += traffic.tokens_saved;
  finished_.push_back(std::move(finished));
  return fails;
}

/// In the order that the runs were asked for, so that the result does not depend on which ended first.
void Trial::count_finished() {
  std::sort(finished_.begin(), finished_.end(), [](const Finished& a, const Finished& b) {
    return std::tie(a.position, a.run) < std::tie(b.position, b.run);
  });
  if (!finished_.empty() && finished_.back().position >= trails_.size()) {
    trails_.resize(finished_.back().position + 1);
    result_.cases.resize(trails_.size(), {.runs = 0});
  }
  for (Finished& finished : finished_) {
    Trail& trail = trails_[finished.position];
    const bool replayed = finished.traffic.replayed_calls > 0;
    trail.only_replayed = trail.only_replayed && replayed && finished.traffic.live_calls == 0;
    trail.live_runs += replayed ? 0 : 1;
    if (finished.result.run && !finished.result.error) trail.runs.push_back(finished.result.run);
    check::CaseResult& total = result_.cases[finished.position];
    if (total.runs == 0) {
      total = std::move(finished.result);
    } else {
      check::add_run(total, std::move(finished.result));
    }
  }
  finished_ = std::vector<Finished>();
}

void Trial::explain_flakiness() {
  for (size_t i = 0; i < trails_.size(); ++i) {
    check::CaseResult& result = result_.cases[i];
    const bool regressed_repeatedly = result.verdict == check::Verdict::regressed && result.runs > 1;
    if (result.verdict != check::Verdict::flaky && !regressed_repeatedly) continue;
    const std::optional<store::StoredBaseline> stored = yardstick_.baseline_of(result.key);
    if (!stored) continue;
    std::vector<Trajectory> runs;
    for (const auto& run : trails_[i].runs) runs.push_back(*run);
    const compare::Criteria standard = session_.standard_for(*session_.project().case_for(result.key).suite);
    for (std::string& line : compare::varying_behaviour(stored->baseline, runs, standard))
      result.notes.push_back(std::move(line));
  }
}

void Trial::attach_other_runs() {
  for (size_t i = 0; i < trails_.size(); ++i) {
    check::CaseResult& result = result_.cases[i];
    if (result.verdict == check::Verdict::pass || !check::is_approvable(result)) continue;
    std::copy_if(trails_[i].runs.begin(), trails_[i].runs.end(), std::back_inserter(result.other_runs),
                 [&](const auto& run) { return run != result.run; });
  }
}

void Trial::explain_traffic() {
  if (const std::optional<CaseKey>& stale = execution_.ended_on_stale()) {
    result_.notes.push_back(fmt::format(
        "The script ended with {}, so any later case did not run; --replay-or-live goes on.", stale->text()));
  }
  if (traffic_.replayed_calls > 0) {
    // `merge` keeps one of each note, and two shards may well have the same counts.
    const std::string where = result_.shard ? fmt::format(" in shard {}", result_.shard->index) : "";
    result_.notes.push_back(fmt::format("Replayed {} and made {} live{}: {} tokens saved.",
                                        count_of(static_cast<size_t>(traffic_.replayed_calls), "model call"),
                                        traffic_.live_calls, where, traffic_.tokens_saved));
  }
  const auto outgrew_recording = [](const check::CaseResult& result) {
    return result.verdict == check::Verdict::pass && !result.baseline_digest.empty() && result.recording;
  };
  if (result_.command != "migrate" && !options_.update_baseline &&
      std::any_of(result_.cases.begin(), result_.cases.end(), outgrew_recording)) {
    result_.notes.emplace_back(
        "A case that passed has no recording of what it now asks the model: "
        "`trodden approve` stores it for --replay.");
  }
}

void Trial::find_unclaimed() {
  std::vector<CaseKey> unclaimed = scope_.unclaimed(execution_.announced());
  if (result_.shard) result_.shard->unclaimed = std::exchange(unclaimed, {});
  for (const CaseKey& key : unclaimed) result_.cases.push_back(baseline_without_case(session_, key));
  for (const std::string& suite : scope_.unopened_suites(execution_.announced())) {
    result_.notes.push_back(
        fmt::format("The suite '{}' has baselines, but the script opened no case of it.", suite));
  }
}

check::RunResult Trial::conclude() {
  result_.interrupted_by = interrupt::signal_number();
  result_.stopped = execution_.overspent();
  if (!result_.stopped && result_.interrupted_by == 0 && execution_.was_cut_short() && scope_.shard()) {
    result_.stopped = "--fail-fast ended this shard early.";
  }
  if (result_.interrupted_by == 0) explain_flakiness();
  attach_other_runs();
  std::erase_if(result_.cases, [](const check::CaseResult& result) { return result.runs == 0; });
  if (result_.cases.empty() && !execution_.was_cut_short()) {
    if (!scope_.is_rightly_empty(execution_.met_selected_case()))
      throw scope_.nothing_selected(execution_.announced());
    result_.notes.emplace_back(scope_.shard() ? empty_shard_note : "The changed files affect no case.");
  }

  if (result_.command != "check") execution_.check_selection();

  result_.shard = scope_.shard();
  if (execution_.is_complete() && result_.command != "check") find_unclaimed();
  if (yardstick_.minority_differs)
    check::apply_statistical_gate(result_, scope_.cases_in_all_shards(execution_.announced()));

  std::set<const project::Suite*> suites;
  for (const project::Case* tested : scope_.declared()) {
    if (!tested->suite->bundle || !suites.insert(tested->suite.get()).second) continue;
    for (check::Threshold& threshold : check::thresholds_of(*tested->suite))
      result_.thresholds.push_back(std::move(threshold));
  }
  check::judge_thresholds(result_);
  explain_traffic();
  return std::move(result_);
}

}  // namespace trodden::workflow
