#include "trodden/runner/runner.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "runner/capture_watch.hpp"
#include "runner/launch.hpp"
#include "runner/run_context.hpp"
#include "runner/script.hpp"
#include "runner/slot.hpp"
#include "trodden/support/interrupt.hpp"
#include "trodden/support/parallel.hpp"

namespace trodden::runner {

size_t affordable_jobs(size_t wanted) {
  constexpr rlim_t kept_for_the_rest = 20;
  constexpr rlim_t needed_by_each = 10;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < kept_for_the_rest + needed_by_each)
    return 1;
  return std::clamp<size_t>(wanted, 1, (limit.rlim_cur - kept_for_the_rest) / needed_by_each);
}

struct Runner::State {
  RunContext context;
  CaptureWatch watch;

  /// Runs `work`, and then settles the outcomes that still wait on capture.
  void supervise(const std::function<void()>& work) {
    watch.forget_waiting();
    work();
    if (!context.stopped()) watch.fail_waiting();
  }
};

Runner::Runner(const project::Project& project, const Redactor& redactor, const capture::Options& capture)
    : state_(new State{{project, redactor, capture}}) {
  interrupt::watch();
}

Runner::~Runner() = default;

void Runner::run(const std::vector<Job>& jobs, size_t parallel,
                 const std::function<void(size_t, Outcome)>& on_outcome) {
  std::map<const project::Suite*, Program> programs;
  for (const Job& job : jobs) {
    const project::Suite* suite = job.tested->suite.get();
    if (!programs.contains(suite)) programs[suite] = agent_program(suite->agent);
  }

  RunContext& context = state_->context;
  std::atomic<size_t> next = 0;
  const auto fill_slot = [&](size_t /*number*/) {
    Slot slot(context);
    try {
      for (size_t following = next++; following < jobs.size() && !context.stopped();) {
        const size_t index = following;
        const Job& job = jobs[index];
        const project::Suite* suite = job.tested->suite.get();
        std::optional<FinishedRun> finished = slot.run(job, programs.at(suite));
        if (!finished) return;
        following = next++;
        slot.prepare_for(following < jobs.size() ? &jobs[following] : nullptr, finished->outcome);
        state_->watch.pass(std::move(*finished), suite->agent, job.request,
                           [&on_outcome, index](Outcome outcome) { on_outcome(index, std::move(outcome)); });
      }
    } catch (...) {
      context.stop();
      throw;
    }
  };
  const size_t slots = std::min(affordable_jobs(parallel), jobs.size());
  state_->supervise([&] { parallel_for(slots, slots, fill_slot); });
}

bool Runner::run_script(const Request& request, const std::function<void(Outcome)>& on_outcome) {
  bool clean = false;
  state_->supervise([&] { clean = run_as_script(state_->context, state_->watch, request, on_outcome); });
  return clean;
}

void Runner::stop() { state_->context.stop(); }

}  // namespace trodden::runner
