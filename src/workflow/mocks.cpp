#include "workflow/mocks.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "trodden/compare/effects.hpp"
#include "trodden/compare/stand_in.hpp"

namespace trodden::workflow {
namespace {

Json recorded_mock(const Step& call, const compare::StandIn& stand_in) {
  Json mock{{"match_args", stand_in.fixed_args}, {"exact", stand_in.exact}};
  if (call.error) {
    mock["error"] = *call.error;
  } else {
    mock["output"] = stand_in.result;
  }
  return mock;
}

/// A tool that reads only with some arguments is a write to a package, which cannot tell them apart.
std::string_view effect_for_packages(const Step& call, const project::Rules& rules) {
  const compare::ResolvedEffect resolved = compare::effect_of(call, rules);
  return name_of(resolved.source == compare::EffectSource::read_when ? Effect::write : resolved.effect);
}

/// The mocks of each call, by tool and arguments, in the order of their use.
using RecordedCalls = std::map<std::pair<std::string, std::string>, Json>;

RecordedCalls recorded_calls(const Baseline& baseline, const project::Rules& rules, Json& effects) {
  RecordedCalls calls;
  for (const Variant& variant : baseline.variants) {
    for (const Step& step : variant.trajectory.steps) {
      if (step.kind != StepKind::tool_call) continue;
      effects[step.name] = effect_for_packages(step, rules);
      const compare::StandIn stand_in = compare::stand_in_for(step, baseline, rules);
      calls[{step.name, to_text(stand_in.fixed_args)}].push_back(recorded_mock(step, stand_in));
    }
  }
  return calls;
}

/// Whether one list answers as the other would, given that the last mock of each repeats.
bool answer_alike(const Json& left, const Json& right) {
  for (size_t i = 0; i < std::max(left.size(), right.size()); ++i) {
    if (!same_json(left[std::min(i, left.size() - 1)], right[std::min(i, right.size() - 1)])) return false;
  }
  return true;
}

void offer_mocks_of(const std::vector<CaseKey>& keys, runner::Request& request, const project::Case& tested,
                    const store::BaselineStore& baselines) {
  const project::Rules& rules = tested.suite->rules;
  for (const project::ToolRule& rule : rules.tools) {
    const bool declares_effect = rule.effect || !rule.read_when.empty();
    if (declares_effect) request.effects[rule.name] = effect_for_packages({.name = rule.name}, rules);
  }
  if (tested.mock_mode != project::MockMode::recorded) return;

  RecordedCalls offered;
  std::set<RecordedCalls::key_type> disputed;
  for (const CaseKey& key : keys) {
    const std::optional<store::StoredBaseline> stored = baselines.load(key);
    if (!stored) continue;
    for (const auto& [call, mocks] : recorded_calls(stored->baseline, rules, request.effects)) {
      if (!answer_alike(offered.emplace(call, mocks).first->second, mocks)) disputed.insert(call);
    }
  }
  request.mocks = tested.mocks.is_null() ? Json::object() : tested.mocks;
  for (const auto& [call, mocks] : offered) {
    // The case's own mocks win over recorded ones.
    if (disputed.contains(call) || tested.mocks.contains(call.first)) continue;
    for (const Json& mock : mocks) request.mocks[call.first].push_back(mock);
  }
}

}  // namespace

void offer_mocks(runner::Request& request, const project::Case& tested,
                 const store::BaselineStore& baselines) {
  if (tested.mock_mode != project::MockMode::optional)
    offer_mocks_of({tested.key}, request, tested, baselines);
}

void offer_mocks_to_script(runner::Request& request, const project::Case& defaults,
                           const store::BaselineStore& baselines) {
  if (defaults.mock_mode != project::MockMode::optional)
    offer_mocks_of(baselines.keys(), request, defaults, baselines);
}

}  // namespace trodden::workflow
