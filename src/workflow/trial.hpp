#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "workflow/assessment.hpp"

namespace trodden::workflow {

/// Runs cases and judges them, as often as --runs, --confirm and the gate ask.
class Trial {
 public:
  Trial(Session& session, const RunOptions& options, const Scope& scope, Console& console,
        std::string command, BaselineSource baseline_of);

  /// `first` gives the model to run with.
  check::RunResult run(Round first);
  check::RunResult read(const fs::path& events);

 private:
  struct Finished {
    size_t position = 0;
    int run = 0;
    capture::TrafficSummary traffic;  ///< Only its counts.
    check::CaseResult result;
  };
  /// What is kept of a case besides its result.
  struct Trail {
    std::vector<std::shared_ptr<const Trajectory>> runs;
    bool only_replayed = true;
    int live_runs = 0;  ///< Those in which nothing was replayed.
  };

  void take_samples(Round round);
  void look_again(Round round);
  void play(const Round& round);
  bool take(CaseRun run);
  void count_finished();
  void explain_flakiness();
  void attach_other_runs();
  void explain_traffic();
  void find_unclaimed();
  check::RunResult conclude();

  Session& session_;
  const RunOptions& options_;
  const Scope& scope_;
  Execution execution_;
  Yardstick yardstick_;
  std::string model_;
  check::RunResult result_;
  std::vector<Trail> trails_;  ///< One for each of the result's cases.

  std::mutex mutex_;  ///< Guards what follows.
  std::vector<Finished> finished_;
  capture::TrafficSummary traffic_;
};

}  // namespace trodden::workflow
