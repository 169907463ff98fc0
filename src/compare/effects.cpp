#include "trodden/compare/effects.hpp"

#include <algorithm>

#include "compare/shapes.hpp"
#include "compare/tool_names.hpp"
#include "compare/values.hpp"
#include "trodden/support/names.hpp"
#include "trodden/support/text.hpp"

namespace trodden::compare {
namespace {

constexpr Names<EffectSource, 6> effect_source_names{"configuration", "read_when",    "event",
                                                     "name",          "unknown name", "workspace"};

bool condition_holds(const project::ReadCondition& condition, const Json& args) {
  const std::vector<query::Node> nodes = condition.argument.select(args);
  return !nodes.empty() && std::all_of(nodes.begin(), nodes.end(), [&](const query::Node& node) {
    return condition.pattern.found_in(as_text(*node.value));
  });
}

std::optional<ResolvedEffect> configured_effect(const Step& call, const project::Rules& rules) {
  for (auto rule = rules.tools.rbegin(); rule != rules.tools.rend(); ++rule) {
    if ((!rule->effect && rule->read_when.empty()) || !glob_matches(rule->name, call.name)) continue;
    if (rule->read_when.empty()) return ResolvedEffect{*rule->effect, EffectSource::configuration};
    const bool reads =
        std::all_of(rule->read_when.begin(), rule->read_when.end(),
                    [&](const auto& condition) { return condition_holds(condition, call.args); });
    return ResolvedEffect{reads ? Effect::read : Effect::write, EffectSource::read_when};
  }
  return std::nullopt;
}

/// `query` and `fetch` read by their names, but not when handed a DELETE.
bool is_told_to_write(const Step& call) {
  const std::string method = ascii_lower(string_member(call.args, "method"));
  if (method == "post" || method == "put" || method == "patch" || method == "delete") return true;
  if (!contains(ascii_lower(call.name), "query")) return false;
  return any_leaf(call.args, [](std::string_view /*key*/, const Json& leaf) {
    return leaf.is_string() && is_writing_sql(leaf.get_ref<const std::string&>());
  });
}

}  // namespace

std::string_view name_of(EffectSource source) { return effect_source_names.of(source); }

ResolvedEffect effect_of(const Step& call, const project::Rules& rules, bool in_workspace) {
  if (call.kind == StepKind::file) return {Effect::write, EffectSource::workspace};
  if (const auto configured = configured_effect(call, rules)) return *configured;
  if (call.effect) return {*call.effect, EffectSource::event};
  if (in_workspace && is_shell_or_editor(call.name)) return {Effect::read, EffectSource::workspace};
  switch (named_as(call.name)) {
    case NamedAs::read: return {is_told_to_write(call) ? Effect::write : Effect::read, EffectSource::name};
    case NamedAs::computation: return {Effect::read, EffectSource::name};
    case NamedAs::check: return {Effect::check, EffectSource::name};
    case NamedAs::write: return {Effect::write, EffectSource::name};
    case NamedAs::unknown: break;
  }
  return {Effect::write, EffectSource::unknown_name};
}

}  // namespace trodden::compare
