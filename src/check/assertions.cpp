#include "trodden/check/assertions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "check/assertion_kinds.hpp"
#include "trodden/project/checks.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::check {
namespace {

bool mock_answers(const Json& mock, const Json& arguments) {
  if (mock.is_array()) {
    return std::any_of(mock.begin(), mock.end(),
                       [&](const Json& one) { return mock_answers(one, arguments); });
  }
  if (!mock.is_object() || !has_arguments(arguments, member(mock, "match_args"))) return false;
  const Json& exact = member(mock, "args_equals");
  if (!exact.is_null() && !equal_values(arguments, exact)) return false;
  const std::vector<project::ValueTest> tests = project::value_tests_of(member(mock, "args_jsonpath"));
  return std::none_of(tests.begin(), tests.end(), [&](const project::ValueTest& test) {
    return values_failing(test, arguments).has_value();
  });
}

void add_mock_failures(const Json& mocks, const Trajectory& run, Failures& failures) {
  std::set<std::string> reported;
  for (size_t i = 0; i < run.steps.size(); ++i) {
    const Step& step = run.steps[i];
    if (step.kind != StepKind::tool_call || step.mocked) continue;
    const Json& offered = member(mocks, step.name);
    if (mock_answers(offered, step.args) || !reported.insert(step.name).second) continue;
    const std::string message =
        offered.is_null() ? fmt::format("{} was called, and has no mock", step.name)
                          : fmt::format("no mock of {} matches {}", step.name, brief_text(step.args));
    failures.push_back({"mock", "mock_mode", message, offered, step.args, i});
  }
}

void add_command_failures(const project::Checks& checks, const Evidence& evidence, Failures& failures) {
  if (evidence.commands.size() < checks.commands.size()) {
    failures.push_back(assertion_failure("command",
                                         "the command was not run, because trodden did not start the agent",
                                         checks.commands, nullptr));
  }
  for (const CommandOutcome& outcome : evidence.commands) {
    if (outcome.problem.empty()) continue;
    const std::vector<std::string>& words = outcome.command;
    const bool in_shell = words.size() == 3 && words[0] == "sh" && words[1] == "-c";
    const std::string shown = in_shell ? words[2] : fmt::format("{}", fmt::join(words, " "));
    failures.push_back(assertion_failure("command", fmt::format("`{}` {}", shown, outcome.problem),
                                         "exit status 0", outcome.output));
  }
}

void add_rubric_failures(const project::Case& tested, const Evidence& evidence, Failures& failures) {
  const std::string question = as_text(tested.input.is_null() ? tested.turns : tested.input);
  for (const project::RubricAssertion& assertion : tested.checks->rubrics) {
    if (evidence.judge == nullptr) throw Error("there is no judge to score the rubric");
    const RubricJudge::Score score =
        evidence.judge->score(assertion.rubric, question, as_text(evidence.run.answer));
    if (score.value >= assertion.threshold) continue;
    failures.push_back(assertion_failure(
        "llm_judge",
        fmt::format("the judge scored {}, below {}: {}", score.value, assertion.threshold, score.reason),
        assertion.threshold, score.value));
  }
}

/// What was expected comes from the configuration, which no redactor has seen.
void redact_failures(const Redactor& redactor, Failures& failures) {
  for (Failure& failure : failures) {
    failure.message = redactor.redact(failure.message);
    redactor.redact_within(failure.expected);
  }
}

}  // namespace

Failure assertion_failure(std::string rule, std::string message, Json expected, Json actual,
                          std::optional<size_t> step) {
  return {"assertion", std::move(rule), std::move(message), std::move(expected), std::move(actual), step};
}

std::string brief_text(const Json& value) { return abbreviated(to_text(value), 120); }

std::vector<Failure> failures_in_trajectory(const project::Case& tested, const Trajectory& run,
                                            const Redactor& redactor) {
  Failures failures;
  add_trace_failures(tested.checks->trace, run, failures);
  add_output_failures(tested.checks->output, {.run = run, .commands = {}, .redactor = &redactor}, failures);
  redact_failures(redactor, failures);
  return failures;
}

std::vector<Failure> failures_of(const project::Case& tested, const Evidence& evidence) {
  const project::Checks& checks = *tested.checks;
  Failures failures;
  add_trace_failures(checks.trace, evidence.run, failures);
  add_output_failures(checks.output, evidence, failures);
  add_regression_failures(checks, evidence, failures);
  add_command_failures(checks, evidence, failures);
  if (tested.mock_mode == project::MockMode::required) {
    add_mock_failures(evidence.mocks.is_null() ? tested.mocks : evidence.mocks, evidence.run, failures);
  }
  add_budget_failures(tested, evidence, failures);
  // A judge costs money, and cannot save a case that has failed.
  if (failures.empty()) add_rubric_failures(tested, evidence, failures);
  if (evidence.redactor != nullptr) redact_failures(*evidence.redactor, failures);
  return failures;
}

}  // namespace trodden::check
