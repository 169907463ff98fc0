#include "check/regression_assertions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "check/budgets.hpp"
#include "check/similarity.hpp"
#include "check/trace_assertions.hpp"
#include "trodden/support/text.hpp"

namespace trodden::check {
namespace {

/// The steps that are tool calls, with those of one batch in the order of their names.
std::vector<size_t> calls_in_order(const Trajectory& run) {
  std::vector<size_t> calls;
  for (size_t i = 0; i < run.steps.size(); ++i) {
    if (run.steps[i].kind == StepKind::tool_call) calls.push_back(i);
  }
  for (auto begin = calls.begin(); begin != calls.end();) {
    const int batch = run.steps[*begin].batch;
    const auto end = std::find_if(begin + 1, calls.end(),
                                  [&](size_t step) { return batch == 0 || run.steps[step].batch != batch; });
    std::sort(begin, end,
              [&](size_t left, size_t right) { return run.steps[left].name < run.steps[right].name; });
    begin = end;
  }
  return calls;
}

void add_sequence_failures(size_t allowed_extra, const Trajectory& accepted, const Trajectory& run,
                           Failures& failures) {
  const std::vector<size_t> before = calls_in_order(accepted);
  const std::vector<size_t> now = calls_in_order(run);
  const auto [wanted, found] =
      std::mismatch(before.begin(), before.end(), now.begin(), now.end(),
                    [&](size_t a, size_t b) { return accepted.steps[a].name == run.steps[b].name; });
  const std::vector<std::string> names_before = tools_called(accepted);
  const std::vector<std::string> names_now = tools_called(run);
  const bool same_as_reported =
      std::mismatch(names_before.begin(), names_before.end(), names_now.begin(), names_now.end()).first ==
      names_before.end();
  if (wanted != before.end() && !same_as_reported) {
    const bool ended = found == now.end();
    failures.push_back(
        assertion_failure("regression.compare_to_baseline",
                          fmt::format("the baseline calls {} where this run {}", accepted.steps[*wanted].name,
                                      ended ? "ends" : "calls " + run.steps[*found].name),
                          names_before, names_now, ended ? std::nullopt : std::optional(*found)));
  }
  if (now.size() > before.size() + allowed_extra) {
    failures.push_back(
        assertion_failure("regression.allowed_extra_tool_calls",
                          fmt::format("{} more than the baseline, with {} allowed",
                                      count_of(now.size() - before.size(), "tool call"), allowed_extra),
                          names_before, names_now, now[before.size() + allowed_extra]));
  }
}

void add_similarity_failure(double allowed_drop, const Json& before, const Json& now, Failures& failures) {
  if (equal_values(before, now)) return;
  const double similarity = text_similarity(as_text(before), as_text(now));
  if (similarity >= 1 - allowed_drop) return;
  failures.push_back(
      assertion_failure("regression.allowed_output_similarity_drop",
                        fmt::format("the answer's similarity to the baseline's is {:.3f}, below {:.3f}",
                                    similarity, 1 - allowed_drop),
                        before, now));
}

}  // namespace

void add_regression_failures(const project::Checks& checks, const Evidence& evidence, Failures& failures) {
  const project::RegressionAssertion& regression = checks.regression;
  if (!regression.compare_to_baseline) return;
  if (evidence.accepted == nullptr) {
    failures.push_back(assertion_failure("regression.compare_to_baseline",
                                         "there is no baseline to compare with: run `trodden record`",
                                         "a baseline", nullptr));
    return;
  }
  add_sequence_failures(regression.allowed_extra_tool_calls, *evidence.accepted, evidence.run, failures);
  add_similarity_failure(regression.allowed_output_similarity_drop, evidence.accepted->answer,
                         evidence.run.answer, failures);
  add_increase_failures(checks.regression_increases, evidence, failures);
}

}  // namespace trodden::check
