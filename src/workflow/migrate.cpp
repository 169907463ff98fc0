#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "trodden/compare/learn.hpp"
#include "trodden/support/interrupt.hpp"
#include "trodden/support/text.hpp"
#include "trodden/workflow/run.hpp"
#include "workflow/testing.hpp"
#include "workflow/trial.hpp"

namespace trodden::workflow {
namespace {

using Models = std::set<std::string>;

void add_models_reported(const check::CaseResult& result, Models& models) {
  if (!result.run) return;
  for (const Step& step : result.run->steps) {
    if (step.kind == StepKind::llm_call && !step.name.empty()) models.insert(step.name);
  }
}

/// What each case did under the old model.
class OldModelRuns {
 public:
  OldModelRuns(Session& session, std::string model) : session_(session), model_(std::move(model)) {}

  bool take(CaseRun run) {
    const int index = run.run;
    const auto no_baseline = [](const CaseKey& /*key*/) { return std::nullopt; };
    check::CaseResult result =
        assess(session_, std::move(run), {.baseline_of = no_baseline, .will_be_stored = true});
    result.model = model_;
    result.run_id = session_.history().add(result, "migrate", false);
    const bool failed = result.error.has_value();

    const std::lock_guard lock(mutex_);
    usage_ += result.usage;
    add_models_reported(result, reported_models_);
    // A reply may name a version of the model, or the one behind a deployment. Requests are what is
    // rewritten.
    for (size_t i = 0; result.recording && i < result.recording->calls.size(); ++i) {
      const Json& model = member(result.recording->calls[i].request, "model");
      if (model.is_string()) captured_models_.insert(as_text(model));
    }
    const CaseKey key = result.key;
    runs_[key].emplace(index, std::move(result));
    return failed;
  }

  /// Its digest is that of the stored baseline, which is the one that `approve` would replace.
  std::optional<store::StoredBaseline> as_baseline(const CaseKey& key) const {
    const auto found = runs_.find(key);
    if (found == runs_.end()) return std::nullopt;
    store::StoredBaseline stored = session_.baselines().load(key).value_or(store::StoredBaseline{});
    std::vector<Trajectory> runs;
    for (const auto& [index, result] : found->second) {
      if (!result.error) runs.push_back(*result.run);
      stored.baseline.input = result.input;
    }
    if (runs.empty()) return std::nullopt;
    stored.baseline.key = key;
    stored.baseline.variants.clear();
    const compare::Criteria standard = session_.standard_for(*session_.project().case_for(key).suite);
    stored.baseline = compare::with_runs(std::move(stored.baseline), runs, standard);
    return stored;
  }

  /// Adds what only the old model's runs show: errors, and cases that the new model never reached.
  void complete(check::RunResult& result, bool both_finished) const {
    std::erase_if(result.cases,
                  [](const check::CaseResult& tested) { return tested.verdict == check::Verdict::missing; });
    std::map<CaseKey, size_t> positions;
    for (const check::CaseResult& tested : result.cases) positions.emplace(tested.key, positions.size());
    for (const auto& [key, runs] : runs_) {
      const auto failed =
          std::find_if(runs.begin(), runs.end(), [](const auto& run) { return run.second.error; });
      if (!positions.contains(key) && (both_finished || failed != runs.end())) {
        positions.emplace(key, result.cases.size());
        result.cases.push_back(missing_case(key));
      }
      if (failed == runs.end()) continue;
      check::CaseResult& shown = result.cases[positions.at(key)] = failed->second;
      shown.error = fmt::format("under {}: {}", model_, shown.error.value_or(""));
    }
  }

  /// Nothing would be rewritten, and the model would be compared with itself.
  void check_model_was_used() const {
    // A client that is given "openai/gpt-4o" in TRODDEN_MODEL asks for "gpt-4o".
    const auto names_it = [&](const std::string& model) { return ("/" + model_).ends_with("/" + model); };
    if (captured_models_.empty() || std::any_of(captured_models_.begin(), captured_models_.end(), names_it))
      return;
    throw Error(fmt::format("no captured request named the model '{}'", model_),
                fmt::format("The agent used {}. Give that as --from.", fmt::join(captured_models_, ", ")));
  }

  /// Without capture, an agent that ignores TRODDEN_MODEL is compared with itself.
  void check_model_was_replaced(const check::RunResult& result, const std::string& to) const {
    Models now;
    for (const check::CaseResult& tested : result.cases) add_models_reported(tested, now);
    const auto is_old = [&](const std::string& model) { return contains(model, model_); };
    if (!captured_models_.empty() || now.contains(to) || std::none_of(now.begin(), now.end(), is_old) ||
        !std::includes(reported_models_.begin(), reported_models_.end(), now.begin(), now.end())) {
      return;
    }
    throw Error(fmt::format("the agent used {} under '{}' too", fmt::join(now, ", "), to),
                "Have it read TRODDEN_MODEL, or turn on `capture`, which rewrites its requests.");
  }

  const Usage& usage() const { return usage_; }

 private:
  Session& session_;
  std::string model_;
  std::mutex mutex_;
  std::map<CaseKey, std::map<int, check::CaseResult>> runs_;
  Models captured_models_;
  Models reported_models_;
  Usage usage_;
};

}  // namespace

int migrate(const RunOptions& options, const std::string& from, const std::string& to, Console& console) {
  Session session(options.project);
  const Scope scope(session, options);
  check_flags_apply(session, options, scope);
  session.history();

  OldModelRuns old_runs(session, from);
  Execution execution(session, options, scope, console);
  execution.run({.runs = options.runs, .model = from, .replaced_model = from},
                [&](CaseRun run) { return old_runs.take(std::move(run)); });
  old_runs.check_model_was_used();

  RunOptions remaining = options;
  if (options.max_cost_usd)
    remaining.max_cost_usd = *options.max_cost_usd - old_runs.usage().cost_usd.value_or(0);
  check::RunResult result{
      .command = "migrate", .interrupted_by = interrupt::signal_number(), .stopped = execution.overspent()};
  if (!execution.was_cut_short()) {
    Trial trial(session, remaining, scope, console, "migrate",
                [&](const CaseKey& key) { return old_runs.as_baseline(key); });
    result = trial.run({.model = to, .replaced_model = from});
    if (result.interrupted_by == 0) old_runs.check_model_was_replaced(result, to);
  }
  result.from_model = from;
  result.to_model = to;
  old_runs.complete(result, result.interrupted_by == 0 && !result.stopped && !options.fail_fast);
  note_unjudged_cases(session.project(), result);
  keep_as_last_run(session, result);
  return publish(session, result, options.output, console);
}

}  // namespace trodden::workflow
