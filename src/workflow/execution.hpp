#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "trodden/runner/runner.hpp"
#include "trodden/support/work_queue.hpp"
#include "workflow/scope.hpp"

namespace trodden::workflow {

/// One batch of runs.
struct Round {
  int runs = 1;                                ///< Of every case in scope,
  std::optional<std::map<CaseKey, int>> only;  ///< or else so many of each of these.
  capture::Mode mode = capture::Mode::live;
  std::optional<std::string> model;
  std::string replaced_model;  ///< Captured requests for this get `model`; if empty, all do.
};

struct CaseRun {
  const project::Case& tested;
  size_t position;  ///< Of the case, in the order declared or announced.
  int run;          ///< Counts on through the rounds.
  runner::Outcome outcome;
  Json mocks;  ///< As offered.
};

/// Runs the cases of a scope, be they declared, a bundle's or a script's, and prices what they did.
class Execution {
 public:
  /// Called from several threads. It returns whether the case fails, for --fail-fast and the progress line.
  using OnRun = std::function<bool(CaseRun)>;

  Execution(Session& session, const RunOptions& options, const Scope& scope, Console& console);

  void run(const Round& round, const OnRun& on_run);
  /// Takes the runs from a file of events.
  void read(const fs::path& events, const OnRun& on_run);

  /// Every case that a script opened, in scope or not.
  const std::set<CaseKey>& announced() const { return announced_; }
  /// Throws Error on a --case, --suite or --tag that a whole run of the script never announced.
  void check_selection() const;
  /// Whether the selection flags match one of those.
  bool met_selected_case() const { return met_selected_case_; }
  /// The STALE case that a script did not get past.
  const std::optional<CaseKey>& ended_on_stale() const { return ended_on_stale_; }
  /// After an interrupt, --fail-fast or --max-cost.
  bool was_cut_short() const;
  /// Whether a case that did not run is surely gone.
  bool is_complete() const { return script_was_clean_ && !was_cut_short(); }
  /// Why --max-cost ended it.
  std::optional<std::string> overspent() const;

 private:
  capture::Options capture_settings(const Round& round);
  void run_declared(const Round& round, runner::Runner& runner, const OnRun& on_run);
  bool may_skip_model(const project::Case& tested, const Round& round) const;
  void run_script(const Round& round, runner::Runner& runner, const OnRun& on_run);
  size_t jobs() const;
  WorkQueue judging_queue() const;
  void take_announced(runner::Outcome outcome, WorkQueue& judging, const OnRun& on_run);
  void charge(const project::Case& tested, runner::Outcome& outcome);
  void deliver(CaseRun run, const OnRun& on_run);
  bool spend(const std::string& model, const Usage& usage);
  void stop();

  Session& session_;
  const RunOptions& options_;
  const Scope& scope_;
  Console& console_;

  std::map<CaseKey, int> runs_started_;
  std::map<CaseKey, size_t> positions_;
  std::set<CaseKey> announced_;
  std::set<std::string> announced_tags_;
  bool met_selected_case_ = false;
  std::optional<CaseKey> last_stale_;
  std::optional<CaseKey> ended_on_stale_;
  int script_runs_ = 0;
  bool script_was_clean_ = true;

  std::atomic<bool> stopped_{false};
  mutable std::mutex mutex_;  ///< Guards what follows.
  runner::Runner* runner_ = nullptr;
  size_t planned_ = 0;
  size_t finished_ = 0;
  size_t failing_ = 0;
  double spent_usd_ = 0;
  std::optional<std::string> overspent_;
};

}  // namespace trodden::workflow
