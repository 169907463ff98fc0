#include "workflow/mocks.hpp"

#include "trodden/compare/effects.hpp"

namespace trodden::workflow {
namespace {

Json recorded_mock(const Step& call) {
  Json mock{{"match_args", call.args}, {"exact", true}};
  if (call.error) {
    mock["error"] = *call.error;
  } else {
    mock["output"] = call.result.value_or(Json());
  }
  return mock;
}

/// A tool that reads only with some arguments is a write to a package, which cannot tell them apart.
std::string_view effect_for_packages(const Step& call, const project::Rules& rules) {
  const compare::ResolvedEffect resolved = compare::effect_of(call, rules);
  return name_of(resolved.source == compare::EffectSource::read_when ? Effect::write : resolved.effect);
}

}  // namespace

void offer_mocks(runner::Request& request, const project::Case& tested,
                 const store::BaselineStore& baselines) {
  if (tested.mock_mode == project::MockMode::optional) return;
  const project::Rules& rules = tested.suite->rules;
  for (const project::ToolRule& rule : rules.tools) {
    const bool declares_effect = rule.effect || !rule.read_when.empty();
    if (declares_effect) request.effects[rule.name] = effect_for_packages({.name = rule.name}, rules);
  }
  if (tested.mock_mode != project::MockMode::recorded) return;

  const std::optional<store::StoredBaseline> stored = baselines.load(tested.key);
  if (!stored) return;
  request.mocks = tested.mocks.is_null() ? Json::object() : tested.mocks;
  for (const Variant& variant : stored->baseline.variants) {
    for (const Step& step : variant.trajectory.steps) {
      if (step.kind != StepKind::tool_call) continue;
      request.effects[step.name] = effect_for_packages(step, rules);
      // The case's own mocks win over recorded ones.
      if (!tested.mocks.contains(step.name)) request.mocks[step.name].push_back(recorded_mock(step));
    }
  }
}

}  // namespace trodden::workflow
