#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "trodden/runner/runner.hpp"

namespace trodden::runner {

/// Notices an agent that bypasses capture. One case may well need no model, so a run of which nothing
/// came through waits here, and fails only if that is so for every run of its agent.
class CaptureCheck {
 public:
  /// Delivers the run now, or once its agent's capture is known to work. Safe from several threads.
  void pass(Run run, const project::Agent& agent, const Request& request, OnRun deliver);
  /// Delivers those that still wait, as errors.
  void fail_waiting();

 private:
  struct AgentState {
    bool capture_works = false;
    std::vector<std::pair<Run, OnRun>> waiting;  ///< Each with its error already set.
  };

  std::mutex mutex_;
  std::map<std::vector<std::string>, AgentState> by_command_;
};

}  // namespace trodden::runner
