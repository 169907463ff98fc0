#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "runner/case_run.hpp"

namespace trodden::runner {

/// Notices an agent that bypasses capture. One case may well need no model, so a case of which nothing
/// came through waits here, and fails only if that is so for every case of its agent.
class CaptureWatch {
 public:
  using Delivery = std::function<void(Outcome)>;

  /// Delivers the outcome now, or once its agent's capture is known to work. Safe from several threads.
  void pass(FinishedRun run, const project::Agent& agent, const Request& request, Delivery deliver);
  /// Delivers those that still wait, as errors.
  void fail_waiting();
  void forget_waiting();

 private:
  struct Waiting {
    Outcome outcome;
    Delivery deliver;
    std::string error;
  };
  struct Record {
    bool works = false;
    std::vector<Waiting> waiting;
  };

  std::mutex mutex_;
  std::map<std::vector<std::string>, Record> by_command_;
};

}  // namespace trodden::runner
