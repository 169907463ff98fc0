#include "trodden/compare/effects.hpp"

#include <algorithm>

#include "compare/differences.hpp"
#include "compare/tool_names.hpp"
#include "trodden/support/names.hpp"
#include "trodden/support/text.hpp"
#include "trodden/values/prose.hpp"

namespace trodden::compare {
namespace {

constexpr Names<EffectSource, 6> effect_source_names{"configuration", "read_when",    "event",
                                                     "name",          "unknown name", "workspace"};

bool is_shell_command(const query::Node& node) {
  const auto* key = node.path.empty() ? nullptr : std::get_if<std::string>(&node.path.back());
  return key != nullptr && (*key == "command" || *key == "cmd");
}

/// A line break starts another command, and a pattern that rules out `;` seldom thinks of that.
bool matches_throughout(const Regex& pattern, const query::Node& node) {
  const std::string text = as_text(*node.value);
  if (!pattern.found_in(text)) return false;
  if (!is_shell_command(node)) return true;
  const std::vector<std::string_view> lines = split_lines(text);
  return std::ranges::all_of(
      lines, [&](std::string_view line) { return trim(line).empty() || pattern.found_in(line); });
}

bool condition_holds(const project::ReadCondition& condition, const Json& args) {
  const std::vector<query::Node> nodes = condition.argument.select(args);
  return !nodes.empty() && std::ranges::all_of(nodes, [&](const query::Node& node) {
    return matches_throughout(condition.pattern, node);
  });
}

std::optional<ResolvedEffect> configured_effect(const Step& call, const project::Rules& rules) {
  for (auto rule = rules.tools.rbegin(); rule != rules.tools.rend(); ++rule) {
    if ((!rule->effect && rule->read_when.empty()) || !glob_matches(rule->name, call.name)) continue;
    if (rule->read_when.empty()) return ResolvedEffect{*rule->effect, EffectSource::configuration};
    const bool reads = std::ranges::all_of(
        rule->read_when, [&](const auto& condition) { return condition_holds(condition, call.args); });
    return ResolvedEffect{reads ? Effect::read : Effect::write, EffectSource::read_when};
  }
  return std::nullopt;
}

bool is_writing_method(const Json& request) {
  const std::string method = ascii_lower(string_member(request, "method"));
  return method == "post" || method == "put" || method == "patch" || method == "delete";
}

bool names_a_query(std::string_view name) {
  const std::string lower = ascii_lower(name);
  return contains(lower, "sql") || contains(lower, "cypher") || contains(lower, "graphql");
}

/// `query` and `fetch` read by their names, but not when handed a DELETE.
bool is_told_to_write(const Step& call) {
  if (is_writing_method(call.args) || is_writing_method(member(call.args, "options"))) return true;
  const bool takes_queries = contains(ascii_lower(call.name), "query") || names_a_query(call.name);
  return any_leaf(call.args, [&](std::string_view key, const Json& leaf) {
    return leaf.is_string() && (takes_queries || names_a_query(key)) &&
           values::is_writing_sql(leaf.get_ref<const std::string&>());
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
