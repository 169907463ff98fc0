#include "workflow/execution.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trodden/check/prices.hpp"
#include "trodden/mocks/offer.hpp"
#include "trodden/support/interrupt.hpp"
#include "trodden/support/parallel.hpp"
#include "workflow/bundle_run.hpp"

namespace trodden::workflow {
namespace {

/// Offers the recorded results of one case, or with no `key`, of every case.
void offer_mocks(runner::Request& request, const project::Case& tested, const store::BaselineStore& baselines,
                 const CaseKey* key) {
  mocks::Offer offer(tested);
  if (offer.needs_baselines()) {
    for (const CaseKey& offered : key != nullptr ? std::vector{*key} : baselines.keys()) {
      if (const auto stored = baselines.load(offered)) offer.add(stored->baseline);
    }
  }
  request.mocks = offer.mocks();
  request.effects = offer.effects();
}

/// How far reading a script's events may get ahead of judging them.
constexpr size_t waiting_event_bytes = size_t{256} << 10;
constexpr size_t most_waiting_cases = 64;

void require_agent(const project::Suite& suite) {
  if (suite.bundle || !suite.agent.command.empty()) return;
  if (suite.file.empty() && fs::exists("agentguard.yml")) {
    throw Error("there is no trodden.yaml, but an AgentGuard project",
                "Convert it with: trodden import agentguard.yml");
  }
  throw Error(Location{suite.file.empty() ? "" : display_path(suite.file)}, "there is no agent to run",
              "Give one after two dashes, as in `-- python agent.py`, or set agent.command in trodden.yaml. "
              "`trodden init` writes a starter.");
}

int runs_in(const Round& round, const CaseKey& key) {
  if (!round.only) return round.runs;
  const auto found = round.only->find(key);
  return found == round.only->end() ? 0 : found->second;
}

}  // namespace

Execution::Execution(Session& session, const RunOptions& options, const Scope& scope, Console& console)
    : session_(session), options_(options), scope_(scope), console_(console) {}

void Execution::run(const Round& round, const OnRun& on_run) {
  if (was_cut_short() || (round.only && round.only->empty()) || scope_.is_rightly_empty(false)) return;
  const capture::Options settings = capture_settings(round);
  runner::Runner runner(session_.project(), session_.redactor(), settings);
  const auto set_runner = [this](runner::Runner* current) {
    const std::lock_guard lock(mutex_);
    runner_ = current;
  };
  set_runner(&runner);
  const std::shared_ptr<void> unset_at_exit(nullptr, [&](void* /*unused*/) { set_runner(nullptr); });
  if (scope_.is_declared()) {
    run_declared(round, runner, on_run);
  } else {
    run_script(round, runner, on_run);
  }
}

void Execution::read(const fs::path& events, const OnRun& on_run) {
  WorkQueue judging = judging_queue();
  runner::read_events_file(events, session_.project(), session_.redactor(), [&](runner::Outcome outcome) {
    take_announced(std::move(outcome), judging, on_run);
  });
  judging.finish();
}

void Execution::check_selection() const {
  if (!is_complete() || announced_.empty()) return;
  scope_.check_names({announced_.begin(), announced_.end()});
  scope_.check_tags(announced_tags_);
}

bool Execution::was_cut_short() const { return stopped_ || interrupt::signal_number() != 0; }

std::optional<std::string> Execution::overspent() const {
  const std::lock_guard lock(mutex_);
  return overspent_;
}

capture::Options Execution::capture_settings(const Round& round) {
  capture::Options settings;
  settings.mode = round.mode;
  if (round.model) settings.rewrite = {round.replaced_model, *round.model};
  // A script runs whole, so the cases that are not wanted again replay, and those that are have no recording.
  const bool spares_others =
      !scope_.is_declared() && round.only && options_.mode == capture::Mode::replay_or_live;
  if (spares_others) settings.mode = capture::Mode::replay_or_live;
  settings.recording_of = [this, &round, spares_others](const CaseKey& key) {
    return spares_others && runs_in(round, key) > 0 ? nullptr : session_.baselines().load_recording(key);
  };
  settings.on_spend = [this](const std::string& model, const Usage& usage) { return spend(model, usage); };
  return settings;
}

void Execution::run_declared(const Round& round, runner::Runner& runner, const OnRun& on_run) {
  struct Batch {
    std::vector<runner::Job> jobs;
    std::vector<size_t> positions;
  };
  Batch agents;
  Batch bundles;
  for (size_t position = 0; position < scope_.declared().size(); ++position) {
    const project::Case& tested = *scope_.declared()[position];
    const int runs = runs_in(round, tested.key);
    if (runs == 0) continue;
    require_agent(*tested.suite);
    runner::Request request{.model = round.model};
    request.may_skip_model = may_skip_model(tested, round);
    offer_mocks(request, tested, session_.baselines(), &tested.key);
    Batch& batch = tested.suite->bundle ? bundles : agents;
    for (int i = 0; i < runs; ++i) {
      request.run = runs_started_[tested.key]++;
      batch.jobs.push_back({&tested, request});
      batch.positions.push_back(position);
    }
  }
  planned_ += agents.jobs.size() + bundles.jobs.size();
  console_.show_progress(fmt::format("{} of {} runs done", finished_, planned_));

  const auto finish = [&](const Batch& batch, size_t index, runner::Outcome outcome) {
    const runner::Job& job = batch.jobs[index];
    charge(*job.tested, outcome);
    deliver({*job.tested, batch.positions[index], job.request.run, std::move(outcome), job.request.mocks},
            on_run);
  };
  runner.run(agents.jobs, jobs(),
             [&](size_t index, runner::Outcome outcome) { finish(agents, index, std::move(outcome)); });
  parallel_for(bundles.jobs.size(), jobs(), [&](size_t index) {
    if (was_cut_short()) return;
    runner::Outcome outcome = run_bundle_case(bundles.jobs[index], session_.redactor());
    if (interrupt::signal_number() == 0) finish(bundles, index, std::move(outcome));
  });
}

/// A few cases run alone may all be ones that need no model, which says nothing against capture.
bool Execution::may_skip_model(const project::Case& tested, const Round& round) const {
  if (tested.suite->agent.capture.empty()) return false;
  if (runs_started_.contains(tested.key)) return true;
  const size_t in_round = round.only ? round.only->size() : scope_.declared().size();
  if (in_round == session_.project().cases.size()) return false;
  const std::optional<store::StoredBaseline> stored = session_.baselines().load(tested.key);
  if (!stored) return false;
  const std::vector<Step>& steps = stored->baseline.variants.front().trajectory.steps;
  return std::none_of(steps.begin(), steps.end(),
                      [](const Step& step) { return step.kind == StepKind::llm_call; });
}

void Execution::run_script(const Round& round, runner::Runner& runner, const OnRun& on_run) {
  require_agent(*session_.project().defaults.suite);
  int times = round.only ? 0 : round.runs;
  if (round.only) {
    for (const auto& wanted : *round.only) times = std::max(times, wanted.second);
  }
  if (script_runs_ == 0 && options_.selection.is_filtered() && round.mode != capture::Mode::replay)
    console_.inform("A script runs whole: the cases that are not selected run too, and are not judged.");
  runner::Request request{.model = round.model};
  offer_mocks(request, session_.project().defaults, session_.baselines(), nullptr);
  // A script cannot be asked for one case, so it runs whole and the others are let go.
  for (int time = 0; time < times && !was_cut_short(); ++time) {
    request.run = script_runs_++;
    WorkQueue judging = judging_queue();
    const bool clean = runner.run_script(request, [&](runner::Outcome outcome) {
      const bool is_first_sight = round.only && outcome.error && !announced_.contains(outcome.key);
      if (is_first_sight || time < runs_in(round, outcome.key))
        take_announced(std::move(outcome), judging, on_run);
    });
    judging.finish();
    script_was_clean_ = script_was_clean_ && clean;
  }
}

size_t Execution::jobs() const {
  return static_cast<size_t>(options_.jobs.value_or(session_.project().jobs));
}

/// Announced cases are judged while later ones are read, except where a failure must end the script at once.
WorkQueue Execution::judging_queue() const {
  return {options_.fail_fast ? 0 : runner::affordable_jobs(jobs()), waiting_event_bytes};
}

void Execution::take_announced(runner::Outcome outcome, WorkQueue& judging, const OnRun& on_run) {
  announced_.insert(outcome.key);
  announced_tags_.insert(outcome.tags.begin(), outcome.tags.end());
  met_selected_case_ = met_selected_case_ || options_.selection.includes(outcome.key, outcome.tags);
  // A failure of the script itself is filed under `main`, and no filter may hide it.
  const bool script_failed = outcome.error && outcome.key.id == "main";
  // Unless a case that went stale brought it down, which fails the run by itself.
  const std::optional<CaseKey> just_stale = std::exchange(last_stale_, std::nullopt);
  if (script_failed && just_stale) {
    ended_on_stale_ = just_stale;
    return;
  }
  if (!script_failed && !scope_.includes(outcome.key, outcome.tags)) return;
  project::Case tested = session_.project().case_for(outcome.key);
  if (outcome.traffic.stale && tested.blocking) last_stale_ = outcome.key;
  const size_t position = positions_.emplace(outcome.key, positions_.size()).first->second;
  const int run = runs_started_[outcome.key]++;
  charge(tested, outcome);
  const size_t weight = std::max(outcome.event_bytes, waiting_event_bytes / most_waiting_cases);
  auto judge = [this, &on_run, position, run, tested = std::move(tested),
                outcome = std::move(outcome)]() mutable {
    try {
      deliver({tested, position, run, std::move(outcome), tested.mocks}, on_run);
    } catch (...) {
      stop();
      throw;
    }
  };
  judging.add(std::move(judge), weight);
}

/// Prices the run, and counts for --max-cost the calls that the gateway has not counted.
void Execution::charge(const project::Case& tested, runner::Outcome& outcome) {
  check::add_costs(outcome.trajectory, session_.project().prices);
  const bool met_gateway =
      !tested.suite->agent.capture.empty() && outcome.traffic.live_calls + outcome.traffic.replayed_calls > 0;
  for (const Step& step : outcome.trajectory.steps) {
    if (step.kind == StepKind::llm_call && !met_gateway) spend(step.name, step.usage);
  }
}

void Execution::deliver(CaseRun run, const OnRun& on_run) {
  const std::string name = run.tested.key.text();
  const bool fails = on_run(std::move(run));
  if (fails && options_.fail_fast) stop();

  const std::lock_guard lock(mutex_);
  failing_ += fails ? 1 : 0;
  ++finished_;
  console_.show_progress(fmt::format("{}{} runs done, {} failing · {}", finished_,
                                     planned_ > 0 ? fmt::format(" of {}", planned_) : "", failing_, name));
}

bool Execution::spend(const std::string& model, const Usage& usage) {
  if (!options_.max_cost_usd) return true;
  const std::optional<double> cost =
      usage.cost_usd ? usage.cost_usd : check::cost_of(model, usage, session_.project().prices);
  {
    const std::lock_guard lock(mutex_);
    spent_usd_ += cost.value_or(0);
    if (!overspent_ && !cost) {
      overspent_ = fmt::format(
          "--max-cost cannot be kept, since the cost of a call to '{}' is unknown. It needs token counts, "
          "and "
          "a price under budget.prices.",
          model);
    } else if (!overspent_ && spent_usd_ > *options_.max_cost_usd) {
      overspent_ = fmt::format("The run stopped at ${:.4f}, past --max-cost {:g}.", spent_usd_,
                               *options_.max_cost_usd);
    }
    if (!overspent_) return true;
  }
  stop();
  return false;
}

void Execution::stop() {
  stopped_ = true;
  const std::lock_guard lock(mutex_);
  if (runner_ != nullptr) runner_->stop();
}

}  // namespace trodden::workflow
