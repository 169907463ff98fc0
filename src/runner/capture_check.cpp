#include "runner/capture_check.hpp"

#include "runner/run_collector.hpp"

namespace trodden::runner {

void CaptureCheck::pass(Run run, const project::Agent& agent, const Request& request, OnRun deliver) {
  if (agent.capture.empty()) return deliver(std::move(run));
  std::unique_lock lock(mutex_);
  AgentState& state = by_command_[agent.command];
  state.capture_works = state.capture_works || run.captured;
  if (!state.capture_works && !run.reported_steps && !run.error && !request.may_skip_model) {
    run.error = nothing_captured(agent);
    state.waiting.emplace_back(std::move(run), std::move(deliver));
    return;
  }
  decltype(state.waiting) cleared;
  if (state.capture_works) cleared.swap(state.waiting);
  lock.unlock();
  for (auto& [earlier, deliver_earlier] : cleared) {
    earlier.error.reset();
    deliver_earlier(std::move(earlier));
  }
  deliver(std::move(run));
}

void CaptureCheck::fail_waiting() {
  for (auto& [command, state] : by_command_) {
    for (auto& [run, deliver] : std::exchange(state.waiting, {})) deliver(std::move(run));
  }
}

}  // namespace trodden::runner
