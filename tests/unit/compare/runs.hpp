#pragma once

// Short ways to write trajectories and rules, and to compare them.

#include <string>
#include <string_view>
#include <vector>

#include "trodden/compare/learn.hpp"
#include "unit/catch.hpp"

namespace runs {

using namespace trodden;
using compare::Severity;
using Kinds = std::vector<std::string>;
using Steps = std::vector<Step>;

inline Step call(std::string name, std::string_view args = "{}", std::string_view result = "") {
  Step step{.name = std::move(name), .args = parse_json(args)};
  if (!result.empty()) step.result.emplace(parse_json(result));
  return step;
}

inline Step failing(Step step) {
  step.error = "it broke";
  return step;
}

inline Step batched(Step step, int batch = 1) {
  step.batch = batch;
  return step;
}

inline Step said(std::string role, std::string_view text) {
  return {.kind = StepKind::message, .name = std::move(role), .args = text};
}

inline Step model_turn() { return {.kind = StepKind::llm_call}; }
inline Step handoff(std::string to) { return {.kind = StepKind::handoff, .name = std::move(to)}; }
inline Step guardrail(bool triggered) {
  return {.kind = StepKind::guardrail, .name = "pii", .args = {{"triggered", triggered}}};
}

inline Trajectory run(Steps steps, Json answer = "Done.") {
  return {.steps = std::move(steps), .answer = std::move(answer)};
}

inline std::vector<query::JsonPath> paths(std::string_view path) {
  return {query::JsonPath::from_rule(path)};
}
inline project::Rules with_rule(project::ToolRule rule) { return {.tools = {std::move(rule)}}; }

inline Baseline recorded(const std::vector<Trajectory>& recordings, const project::Rules& rules = {}) {
  return compare::with_runs({}, recordings, {rules});
}

inline compare::Comparison against(const Baseline& baseline, const Trajectory& now,
                                   const project::Rules& rules = {}) {
  return compare::compare(baseline, now, {rules});
}

inline compare::Comparison compared(const Trajectory& before, const Trajectory& after,
                                    const project::Rules& rules = {}) {
  return against(recorded({before}, rules), after, rules);
}

/// The kind of each change, with "!" after a suspicious one.
inline Kinds kinds(const compare::Comparison& comparison) {
  Kinds found;
  for (const compare::Change& change : comparison.changes) {
    found.push_back(change.kind + (change.severity == Severity::suspicious ? "!" : ""));
  }
  return found;
}

inline Kinds changes(Steps before, Steps after, const project::Rules& rules = {}) {
  return kinds(compared(run(std::move(before)), run(std::move(after)), rules));
}

inline bool regresses(Steps before, Steps after, const project::Rules& rules = {}) {
  return compared(run(std::move(before)), run(std::move(after)), rules).severity() == Severity::suspicious;
}

/// Against a baseline of as many recordings as it takes to infer a check.
inline Kinds changes_after_three(const Steps& before, Steps after) {
  return kinds(against(recorded(std::vector(3, run(before))), run(std::move(after))));
}

inline Step refund(int amount = 49) {
  return {.name = "issue_refund", .args = {{"order", "12345"}, {"amount", amount}}};
}
inline Step verify() { return call("verify_identity", R"({"user": "u_77"})"); }
inline Step get_order() { return call("get_order", R"({"order": "12345"})"); }

}  // namespace runs

using namespace runs;
