#include "runner/slot.hpp"

#include <fmt/format.h>

#include "runner/assert_commands.hpp"
#include "runner/launch.hpp"

namespace trodden::runner {
namespace {

constexpr double seconds_to_retire = 2;
/// A worker's exporter sends the last spans of a case from another thread, after `end`.
constexpr double seconds_for_late_spans = 2;

std::string went_on_working(std::string_view which_case) {
  return fmt::format(
      "the worker went on working after the `end` of {}\n"
      "Send `end` last, once every thread and task of the case is done.",
      which_case);
}

std::string bare_input_of(const project::Case& tested) {
  std::string text = as_text(tested.input);
  // `read` in a shell fails on a line with no end.
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

}  // namespace

void Slot::on_event(Json event, size_t bytes, EventReader::Source source) {
  const std::optional<EventType> type = event_type_of(event);
  if (current_ == nullptr) {
    came_late_ = came_late_ || (type != EventType::start && type != EventType::end);
    return;
  }
  const bool on_stdout = source == EventReader::Source::standard_output;
  if (type == EventType::start) return current_->describe(event);
  if (type == EventType::end) {
    has_ended_ = has_ended_ || (on_stdout && is_worker_);
  } else if (on_stdout) {
    current_->add_event(std::move(event), bytes);
  } else {
    current_->hold_event(std::move(event), bytes);
  }
}

void Slot::on_output(std::string_view text) {
  if (has_ended_) return on_log(text);
  if (current_ != nullptr) current_->add_output(text);
}

void Slot::on_log(std::string_view text) {
  if (current_ != nullptr) current_->add_log(text);
}

void Slot::on_damage(const Error& error) {
  if (current_ != nullptr) return current_->abandon(error.full_text());
  came_late_ = true;
}

void Slot::on_spans(std::vector<capture::Span> spans, size_t bytes) {
  if (current_ != nullptr) current_->add_spans(std::move(spans), bytes);
}

std::shared_ptr<capture::Traffic> Slot::traffic_for(std::string_view /*scope*/) {
  if (current_ != nullptr && !has_ended_) return current_->traffic_for_request();
  // At its exit a worker may tidy up what its cases shared, such as uploaded files.
  came_late_ = came_late_ || !is_retiring_;
  throw Error("the worker called a model after the `end` of its case");
}

void Slot::start_agent(const Job& job, Program program, const Workspace* workspace) {
  const project::Case& tested = *job.tested;
  const project::Agent& agent = tested.suite->agent;
  describe_run(program, job.request);
  if (workspace != nullptr) workspace->enter(program);
  if (agent.worker) {
    program.environment.erase("TRODDEN_RUN");
    program.environment["TRODDEN_WORKER"] = "1";
  } else {
    describe_case(program, tested.key);
    if (agent.expands_input) expand_input(program, tested.input);
  }
  request_file_.reset();
  if (agent.worker || has_mocks(tested, job.request)) {
    program.environment["TRODDEN_REQUEST"] =
        request_file_.emplace(context_.scratch_path("request.json")).path();
  }
  is_worker_ = agent.worker;
  came_late_ = is_retiring_ = false;
  worker_suite_ = tested.suite.get();
  worker_model_ = job.request.model;
  Recipient& recipient = *this;
  agent_ = std::make_unique<AgentProcess>(context_, agent, std::move(program), recipient);
}

Slot::Ending Slot::wait_for_ending(CaseRun& run, double timeout_seconds) {
  const Clock::time_point deadline = deadline_after(timeout_seconds);
  while (true) {
    const bool running = agent_->advance();
    if (context_.stopped()) return Ending::stopped;
    if (!running) return Ending::exited;
    if (agent_->exclusively([&] { return run.abandoned(); })) return Ending::abandoned;
    if (agent_->exclusively([&] { return has_ended_; })) return Ending::ended;
    if (Clock::now() > deadline) return Ending::timed_out;
  }
}

void Slot::wait_for_spans(const CaseRun& run) {
  const Clock::time_point deadline = deadline_after(seconds_for_late_spans);
  while (!agent_->exclusively([&] { return run.has_root_span(); }) && Clock::now() < deadline &&
         !context_.stopped() && agent_->advance()) {
  }
}

Slot::Ending Slot::send_and_wait(const Job& job, CaseRun& run) {
  const project::Case& tested = *job.tested;
  const project::Agent& agent = tested.suite->agent;
  const std::string request = request_line(tested, job.request);
  if (request_file_) request_file_->rewrite(has_mocks(tested, job.request) ? request : "");
  if (agent_->started()) agent_->catch_up();
  agent_->exclusively([&] {
    if (std::exchange(came_late_, false)) run.abandon(went_on_working("the case before this one"));
    current_ = &run;
    has_ended_ = false;
  });
  if (!agent_->started()) {
    try {
      agent_->start();
    } catch (const Error& error) {
      run.abandon(error.full_text());
      return Ending::abandoned;
    }
  }
  agent_->process().send(agent.bare_input ? bare_input_of(tested) : request);
  if (!agent.worker) agent_->process().end_input();
  return wait_for_ending(run, agent.timeout_seconds);
}

Slot::Ending Slot::ask(const Job& job, const Program& program, CaseRun& run, const Workspace* workspace) {
  if (agent_) {
    const Ending ending = send_and_wait(job, run);
    // A worker may exit between cases. The case that it never read goes to the next.
    if (ending != Ending::exited || !agent_->process().ignored_input()) return ending;
    agent_.reset();
  }
  start_agent(job, program, workspace);
  return send_and_wait(job, run);
}

void Slot::explain(Ending ending, const project::Agent& agent, CaseRun& run) {
  if (ending == Ending::timed_out) {
    run.fail(fmt::format("the agent {}\n{}", timed_out_after(agent.timeout_seconds),
                         agent.worker
                             ? R"(A worker must print {"type":"end"} on stdout, and flush, after each case.)"
                             : "If it needs longer, raise agent.timeout_seconds."));
  }
  if (ending != Ending::exited || has_ended_) return;
  if (const std::string problem = agent_->process().ending(); !problem.empty()) {
    run.fail("the agent " + problem);
  } else if (agent.worker) {
    run.fail(
        "the worker exited before the end of its case\n"
        R"(Print {"type":"end"} on stdout after each case, or turn agent.worker off.)");
  }
}

/// Takes the last of the case from the agent, and keeps the agent only if it is a worker in good order.
void Slot::conclude(Ending ending, const project::Case& tested, CaseRun& run) {
  agent_->exclusively([&] { run.stop_clock(); });
  if (ending == Ending::ended) {
    if (captures_spans(tested.suite->agent)) wait_for_spans(run);
    agent_->catch_up();
    agent_->exclusively([this] { current_ = nullptr; });
    if (!tested.workspace.empty()) retire_worker();
    return;
  }
  if (ending != Ending::exited) agent_->stop();
  explain(ending, tested.suite->agent, run);
  agent_.reset();
  current_ = nullptr;
}

std::optional<FinishedRun> Slot::run(const Job& job, const Program& program) {
  const project::Case& tested = *job.tested;
  std::optional<Workspace> copy;
  const Workspace* workspace = tested.workspace.empty()
                                   ? nullptr
                                   : &copy.emplace(tested.workspace, tested.suite->agent.workspace_ignore);

  CaseRun run(context_, tested.suite, tested.key, workspace);
  run.describe(tested);
  try {
    const Ending ending = ask(job, program, run, workspace);
    conclude(ending, tested, run);
    if (ending == Ending::stopped) return std::nullopt;
  } catch (...) {
    agent_.reset();  // It must not outlive the run that it reports to.
    throw;
  }
  FinishedRun finished = std::move(run).finish();
  run_assert_commands(context_, tested, workspace, finished.outcome);
  if (context_.stopped() && !finished.outcome.commands.empty()) return std::nullopt;
  return finished;
}

void Slot::prepare_for(const Job* next, Outcome& last) {
  if (agent_ && next != nullptr && next->tested->workspace.empty() &&
      worker_suite_ == next->tested->suite.get() && worker_model_ == next->request.model) {
    return;
  }
  retire_worker();
  if (std::exchange(came_late_, false) && !last.error) last.error = went_on_working("this case");
}

void Slot::retire_worker() {
  if (!agent_) return;
  agent_->exclusively([this] { is_retiring_ = true; });
  agent_->process().end_input();
  const Clock::time_point deadline = deadline_after(seconds_to_retire);
  while (!context_.stopped() && Clock::now() < deadline && agent_->advance()) {
  }
  agent_.reset();
}

}  // namespace trodden::runner
