#include "trodden/workflow/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trodden/check/verdict.hpp"
#include "trodden/support/text.hpp"
#include "workflow/acceptance.hpp"
#include "workflow/testing.hpp"
#include "workflow/trial.hpp"

namespace trodden::workflow {
namespace {

BaselineSource stored_baselines(const Session& session) {
  return [&session](const CaseKey& key) { return session.baselines().load(key); };
}

/// For --update-baseline. What is stored passes from now on, and is reported so.
void store_passing_runs(Session& session, check::RunResult& result) {
  size_t written = 0;
  for (check::CaseResult& tested : result.cases) {
    if (!check::is_approvable(tested) || tested.verdict == check::Verdict::flaky) continue;
    if (runs_disagree(session, tested)) {
      tested.verdict = check::Verdict::flaky;
      tested.notes.emplace_back(
          "Its runs disagree, so none was stored. `trodden record --update --runs N` keeps each as a "
          "variant.");
      continue;
    }
    const Acceptance acceptance = accept_run(session, tested, {.command = result.command});
    written += acceptance.kind == Acceptance::Kind::written ? 1 : 0;
    for (const std::string& line : acceptance.freed) result.notes.push_back(tested.key.text() + ": " + line);
    tested.verdict = check::Verdict::pass;
    tested.passes = tested.runs;
    tested.comparison = {};
    tested.accepted.reset();
    tested.other_runs.clear();
    tested.recording = nullptr;
    tested.baseline_digest = baseline_digest(session, tested.key);
  }
  result.notes.push_back(fmt::format("Updated {}.", count_of(written, "baseline")));
}

check::RunResult finish_run(Session& session, const RunOptions& options, check::RunResult result) {
  if (options.update_baseline) store_passing_runs(session, result);
  note_unjudged_cases(session.project(), result);
  keep_as_last_run(session, result);
  return result;
}

}  // namespace

void check_flags_apply(const Session& session, const RunOptions& options, const Scope& scope) {
  std::vector<const project::Case*> cases = scope.declared();
  if (!scope.is_declared()) cases.push_back(&session.project().defaults);
  const auto none = [&](auto holds) {
    return !cases.empty() && std::none_of(cases.begin(), cases.end(), holds);
  };

  if (options.budget && none([](const project::Case* tested) { return tested->checks->has_budget(); })) {
    throw Error("--budget was given, but no budget is configured",
                "Add one to trodden.yaml, such as `budget: {max_total_tokens: 3000}`.");
  }
  if (options.mode == capture::Mode::live) return;
  for (const project::Case* tested : cases) {
    const bool only_spans = tested->suite->agent.capture == std::vector<std::string>{"otel"};
    if (!only_spans || options.mode != capture::Mode::replay) continue;
    throw Error(
        fmt::format("the suite '{}' captures only spans, which cannot be replayed", tested->suite->name),
        "Name its provider too, as in `capture: [otel, openai]`, and record again.");
  }
  if (none([](const project::Case* tested) { return !tested->suite->agent.capture.empty(); })) {
    throw Error("there is no model traffic to replay, since capture is off",
                "Set `capture: [openai]` in trodden.yaml or pass --capture, and record again.");
  }
  for (const project::Case* tested : cases) {
    if (!tested->suite->bundle || options.mode != capture::Mode::replay) continue;
    throw Error(
        fmt::format("the prompt bundle '{}' cannot be replayed, and would call its model", tested->key.suite),
        "Leave it out with --suite, or run it with --provider mock.");
  }
}

void note_unjudged_cases(const project::Project& project, check::RunResult& result) {
  std::vector<std::string> names;
  for (const check::CaseResult& tested : result.cases) {
    if (!tested.snapshot && !project.case_for(tested.key).is_judged()) names.push_back(tested.key.text());
  }
  if (names.empty()) return;
  const bool is_one = names.size() == 1;
  result.notes.push_back(
      fmt::format("{} `snapshot: false` and no assertion, so only a crash can fail {}.",
                  is_one ? names.front() + " has"
                         : fmt::format("{} cases, such as {}, have", names.size(), names.front()),
                  is_one ? "it" : "them"));
}

check::RunResult test_agent(Session& session, const RunOptions& options, const std::string& command,
                            Console& console) {
  const Scope scope(session, options);
  check_flags_apply(session, options, scope);
  session.history();  // A store that cannot be opened is found before any model is paid.
  Trial trial(session, options, scope, console, command, stored_baselines(session));
  return finish_run(session, options, trial.run({.model = options.model}));
}

int run(const RunOptions& options, Console& console) {
  const auto session = open_with_no_old_reports(options.project, options.output);
  return publish(*session, test_agent(*session, options, "run", console), options.output, console);
}

int check_events(const RunOptions& options, const fs::path& events, Console& console) {
  Session session(options.project);
  const Scope scope(session, options, Scope::Origin::events);
  Trial trial(session, options, scope, console, "check", stored_baselines(session));
  return publish(session, finish_run(session, options, trial.read(events)), options.output, console);
}

}  // namespace trodden::workflow
