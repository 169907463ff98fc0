#include "trodden/compare/effects.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "compare/differences.hpp"
#include "trodden/support/names.hpp"
#include "trodden/support/text.hpp"
#include "trodden/values/prose.hpp"
#include "trodden/values/words.hpp"

namespace trodden::compare {
namespace {

enum class NamedAs { unknown, write, read, check, computation };

/// The sections of assets/tool_words.txt.
struct ToolWords {
  values::WordSet write, write_or_noun, write_when_last, read, read_or_noun, check, question, compute,
      conjunction, workspace;
};

const ToolWords& tool_words() {
  static const values::WordLists lists(
#include "compare/assets/tool_words.txt.inc"
  );
  static const ToolWords words{lists.words("write"),           lists.words("write_or_noun"),
                               lists.words("write_when_last"), lists.words("read"),
                               lists.words("read_or_noun"),    lists.words("check"),
                               lists.words("question"),        lists.words("compute"),
                               lists.words("conjunction"),     lists.words("workspace")};
  return words;
}

/// `list_items` of `mcp__shop__list_items`, `shop.list_items` or `shop/list_items`.
std::string_view without_namespace(std::string_view tool) {
  if (const size_t at = tool.rfind("__"); at != std::string_view::npos && at + 2 < tool.size()) {
    tool.remove_prefix(at + 2);
  }
  const size_t at = tool.find_last_of("./:");
  return at == std::string_view::npos ? tool : tool.substr(at + 1);
}

NamedAs harmless_verb(const std::string& word) {
  const ToolWords& known = tool_words();
  if (known.check.contains(word)) return NamedAs::check;
  if (known.compute.contains(word)) return NamedAs::computation;
  if (known.read.contains(word) || known.read_or_noun.contains(word)) return NamedAs::read;
  return NamedAs::unknown;
}

/// `check_in`, and the second verb of `find_and_book` or `get_or_mint`.
bool hides_a_write(const std::vector<std::string>& words) {
  const ToolWords& known = tool_words();
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "check" && (words[i] == "in" || words[i] == "out" || words[i] == "off")) return true;
    if (i < 2 || !known.conjunction.contains(words[i - 1])) continue;
    if (harmless_verb(words[i]) != NamedAs::unknown) continue;
    if (known.write_or_noun.contains(words[i]) || harmless_verb(words[i - 2]) != NamedAs::unknown)
      return true;
  }
  return false;
}

/// In `list_push` or `search_service_stop`, what could be a reading verb is only the subject.
bool ends_in_a_write(const std::vector<std::string>& words) {
  const ToolWords& known = tool_words();
  if (words.empty() || !known.write_when_last.contains(words.back())) return false;
  const auto is_surely_a_verb = [&](const std::string& word) {
    return (known.read.contains(word) && word != "search") || known.check.contains(word) ||
           known.question.contains(word);
  };
  return std::ranges::none_of(words, is_surely_a_verb);
}

/// `load_rows_into_table`.
bool loads_somewhere(const std::vector<std::string>& words) {
  return std::any_of(std::ranges::find(words, "load"), words.end(),
                     [](const std::string& word) { return word == "into" || word == "to"; });
}

/// What a tool's name says that it does, in any spelling.
NamedAs named_as(std::string_view tool) {
  const ToolWords& known = tool_words();
  const std::string_view own_name = without_namespace(tool);
  // An MCP server's name says nothing about its tools.
  for (const std::string& word : values::words_of_name(tool.starts_with("mcp__") ? own_name : tool)) {
    if (known.write.contains(word)) return NamedAs::write;
  }
  const std::vector<std::string> words = values::words_of_name(own_name);
  if (hides_a_write(words) || ends_in_a_write(words) || loads_somewhere(words)) return NamedAs::write;
  if (words.size() > 1 && known.question.contains(words.front())) return NamedAs::check;

  bool after_possible_write = false;
  for (const std::string& word : words) {
    const NamedAs verb = harmless_verb(word);
    if (verb != NamedAs::unknown && (!after_possible_write || known.read.contains(word))) return verb;
    after_possible_write = after_possible_write || known.write_or_noun.contains(word);
  }
  return after_possible_write ? NamedAs::write : NamedAs::unknown;
}

bool is_shell_or_editor(std::string_view tool) {
  const std::vector<std::string> words = values::words_of_name(without_namespace(tool));
  return !words.empty() && std::ranges::all_of(words, [](const std::string& word) {
    return tool_words().workspace.contains(word);
  });
}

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
    if ((!rule->effect && rule->read_when.empty()) || !call.is_named(rule->name)) continue;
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

bool only_computes(std::string_view tool) { return named_as(tool) == NamedAs::computation; }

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
