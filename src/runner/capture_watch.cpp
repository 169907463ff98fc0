#include "runner/capture_watch.hpp"

namespace trodden::runner {

void CaptureWatch::pass(FinishedRun run, const project::Agent& agent, const Request& request,
                        Delivery deliver) {
  if (!agent.capture.empty()) {
    std::unique_lock lock(mutex_);
    Record& record = by_command_[agent.command];
    record.works = record.works || run.captured;
    if (record.works) {
      std::vector<Waiting> cleared = std::exchange(record.waiting, {});
      lock.unlock();
      for (Waiting& waiting : cleared) waiting.deliver(std::move(waiting.outcome));
    } else if (!run.reported_steps && !run.outcome.error && !request.may_skip_model) {
      record.waiting.push_back({std::move(run.outcome), std::move(deliver), nothing_captured(agent)});
      return;
    }
  }
  deliver(std::move(run.outcome));
}

void CaptureWatch::fail_waiting() {
  for (auto& [command, record] : by_command_) {
    for (Waiting& waiting : std::exchange(record.waiting, {})) {
      waiting.outcome.error = waiting.error;
      waiting.deliver(std::move(waiting.outcome));
    }
  }
}

void CaptureWatch::forget_waiting() {
  for (auto& [command, record] : by_command_) record.waiting.clear();
}

}  // namespace trodden::runner
