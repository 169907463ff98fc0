#include "runner/script.hpp"

#include "runner/agent_process.hpp"
#include "runner/assert_commands.hpp"
#include "runner/launch.hpp"
#include "runner/script_cases.hpp"

namespace trodden::runner {

bool run_as_script(RunContext& context, CaptureWatch& watch, const Request& request,
                   const std::function<void(Outcome)>& on_outcome) {
  const project::Case& defaults = context.project.defaults;
  const project::Agent& settings = defaults.suite->agent;
  Program program = agent_program(settings);
  describe_run(program, request);
  std::optional<Workspace> copy;
  if (!defaults.workspace.empty()) copy.emplace(defaults.workspace, settings.workspace_ignore).enter(program);
  const Workspace* workspace = copy ? &*copy : nullptr;
  std::optional<ScratchFile> request_file;
  if (has_mocks(defaults, request)) {
    request_file.emplace(context.scratch_path("request.json")).rewrite(request_line(defaults, request));
    program.environment["TRODDEN_REQUEST"] = request_file->path();
  }

  ScriptCases cases(context, workspace);
  AgentProcess agent(context, settings, std::move(program), cases);
  const auto deliver_closed = [&] {
    const Clock::time_point began = Clock::now();
    for (const std::unique_ptr<CaseRun>& run : agent.exclusively([&] { return cases.take_closed(); })) {
      FinishedRun finished = std::move(*run).finish();
      run_assert_commands(context, context.project.case_for(finished.outcome.key), workspace,
                          finished.outcome);
      if (context.stopped() && !finished.outcome.commands.empty()) return;
      watch.pass(std::move(finished), settings, request, std::cref(on_outcome));
    }
    agent.exclusively([&] { cases.extend_deadlines(Clock::now() - began); });
  };

  agent.start();
  agent.process().end_input();
  bool running = true;
  bool overdue = false;
  while (running && !overdue) {
    running = agent.advance();
    overdue = running && agent.exclusively([&] { return cases.is_overdue(); });
    deliver_closed();
    if (context.stopped()) return false;
  }
  if (overdue) agent.stop();
  const std::string problem = overdue ? "" : agent.process().ending();
  cases.finish(problem.empty() ? "" : "the agent " + problem);
  deliver_closed();
  return cases.ran_cleanly() && !context.stopped();
}

}  // namespace trodden::runner
