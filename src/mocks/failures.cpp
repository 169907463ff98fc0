#include "trodden/mocks/failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "trodden/check/value_tests.hpp"
#include "trodden/check/verdict.hpp"
#include "trodden/mocks/matching.hpp"

namespace trodden::mocks {

std::vector<check::Failure> failures_of(const project::Case& tested, const Json& offered,
                                        const Trajectory& run) {
  std::vector<check::Failure> failures;
  if (tested.mock_mode != project::MockMode::required) return failures;
  std::set<std::string> reported;
  for (size_t i = 0; i < run.steps.size(); ++i) {
    const Step& step = run.steps[i];
    if (step.kind != StepKind::tool_call || step.mocked) continue;
    if (!matching_mocks(offered, step).empty() || !reported.insert(step.name).second) continue;
    const Json& of_tool = member(offered, step.name);
    const std::string message =
        of_tool.is_null() ? fmt::format("{} was called, and has no mock", step.name)
                          : fmt::format("no mock of {} matches {}", step.name, check::brief_text(step.args));
    failures.push_back({"mock", "mock_mode", message, of_tool, step.args, i});
  }
  return failures;
}

std::optional<check::Failure> refusal_failure(const Trajectory& run) {
  const std::optional<size_t> index = check::refused_call(run);
  if (!index) return std::nullopt;
  const Step& call = run.steps[*index];
  const std::string message =
      call.name + " has no recorded result for this call: record it with --real-tools";
  return check::Failure{"mock", "mock_mode", message, nullptr, call.args, index};
}

bool stopped_at_refusal(const Trajectory& run) {
  const auto last = std::find_if(run.steps.rbegin(), run.steps.rend(), [](const Step& step) {
    return step.refused || step.kind == StepKind::llm_call || step.kind == StepKind::message;
  });
  return last != run.steps.rend() && last->refused;
}

}  // namespace trodden::mocks
