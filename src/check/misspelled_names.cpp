#include "check/misspelled_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "trodden/support/characters.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::check {
namespace {

/// A tool's name as the configuration has it.
struct WrittenName {
  std::string_view rule;
  std::string name;
  bool is_mock = false;  ///< A mock takes one name, where an assertion also takes a glob.
};

/// The calls that stand for each known tool, by full name.
using KnownTools = std::map<std::string, Step>;

std::vector<WrittenName> written_names(const project::Case& tested) {
  const project::TraceAssertions& trace = tested.checks->trace;
  std::vector<WrittenName> names;
  for (const project::CallCount& count : trace.counts) names.push_back({count.rule, count.calls.tool});
  for (const std::vector<project::CallPattern>& order : trace.ordered) {
    for (const project::CallPattern& pattern : order) names.push_back({"trace.ordered", pattern.tool});
  }
  for (const project::Precedence& rule : trace.always_before) {
    names.push_back({"trace.always_before", rule.first.tool});
    names.push_back({"trace.always_before", rule.then.tool});
  }
  for (const auto& mock : tested.mocks.items()) names.push_back({"mocks", mock.key(), true});
  return names;
}

void add_known_tools(const Trajectory& run, KnownTools& tools) {
  const auto add = [&](Step tool) { tools.try_emplace(tool.full_name(), tool); };
  for (const Step& step : run.steps) {
    if (step.kind == StepKind::tool_call) add({.name = step.name, .server = step.server});
  }
  for (const auto& [name, tool] : run.offered_tools) add({.name = name, .server = tool.server});
}

bool has_typo(const std::string& written, const std::string& tool) {
  const std::string ours = replace_all(written, "_", "");
  const std::string theirs = replace_all(tool, "_", "");
  if (ours == theirs) return true;
  // get_config and set_config, or search_v1 and search_v2, are one letter apart and two tools.
  const auto [left, right] = std::ranges::mismatch(ours, theirs);
  const bool differs_in_digit =
      (left != ours.end() && is_digit(*left)) || (right != theirs.end() && is_digit(*right));
  const bool differs_in_initial =
      ours.size() == theirs.size() && !ours.empty() && ours.substr(1) == theirs.substr(1);
  return !differs_in_digit && !differs_in_initial && is_misspelling(ours, theirs);
}

/// Frameworks put a server or namespace before a tool's name, as in `mcp__billing__refund`.
bool is_prefixed_form(std::string_view longer, std::string_view name) {
  if (!longer.ends_with(name)) return false;
  longer.remove_suffix(name.size());
  return longer.ends_with("__") || (!longer.empty() && is_one_of(longer.back(), "./:"));
}

bool matches_as_regex(const std::string& written, const std::string& tool) {
  if (written.find_first_of("*+?|^$(\\") == std::string::npos) return false;
  try {
    return Regex("^(?:" + written + ")$").found_in(tool);
  } catch (const Error&) {
    return false;
  }
}

/// As in "drop_table, delete_user", which is one name to YAML.
bool lists_tool(const std::string& written, const std::string& tool) {
  bool listed = false;
  for_each_run(
      written, [](char c) { return !is_space(c) && !is_one_of(c, ",;|{}"); },
      [&](std::string_view part) { listed = listed || part == tool; });
  return listed;
}

bool nearly_names(const std::string& written, const std::string& tool) {
  const std::string ours = snake_case(written);
  const std::string theirs = snake_case(tool);
  const std::vector<std::string_view> our_words = split(ours, '_');
  return has_typo(ours, theirs) || glob_matches(ours, theirs) ||
         std::ranges::is_permutation(our_words, split(theirs, '_')) || is_prefixed_form(tool, written) ||
         matches_as_regex(written, tool) || lists_tool(written, tool);
}

bool nearly_names(const std::string& written, const Step& tool) {
  if (nearly_names(written, tool.name)) return true;
  // Where the tool's server is known, another prefix names the same tool of another server.
  if (tool.server.empty()) return is_prefixed_form(written, tool.name);
  return nearly_names(written, tool.full_name());
}

}  // namespace

std::string snake_case(std::string_view name) {
  std::string snake;
  bool after_lower = false;
  bool after_break = false;
  for (size_t at = 0; at < name.size();) {
    const char first = name[at];
    const char32_t code_point = next_code_point(name, at);
    if (!is_word_character(code_point) && !is_one_of(first, "*?")) {
      after_break = true;
      continue;
    }
    if (!snake.empty() && (after_break || (after_lower && is_upper(first)))) snake += '_';
    append_code_point(snake, code_point);
    after_lower = is_lower(first) || is_digit(first);
    after_break = false;
  }
  return case_folded(snake);
}

void reject_misspelled_names(const project::Case& tested, const Trajectory& run, const Trajectory* accepted) {
  const std::vector<WrittenName> names = written_names(tested);
  if (names.empty()) return;
  KnownTools tools;
  add_known_tools(run, tools);
  if (accepted != nullptr) add_known_tools(*accepted, tools);

  for (const WrittenName& written : names) {
    const auto is_named = [&](const KnownTools::value_type& tool) {
      return written.is_mock ? written.name == tool.first || written.name == tool.second.name
                             : tool.second.is_named(written.name);
    };
    const auto confirms = [&](const project::ToolRule& rule) { return rule.name == written.name; };
    if (std::ranges::any_of(tools, is_named) || std::ranges::any_of(tested.suite->rules.tools, confirms))
      continue;
    for (const auto& [full_name, tool] : tools) {
      const bool has_own_mock =
          written.is_mock && (tested.mocks.contains(tool.name) || tested.mocks.contains(full_name));
      if (has_own_mock || !nearly_names(written.name, tool)) continue;
      throw Error(
          tested.location,
          fmt::format("{} names {}, which matches no tool; the agent has {}", written.rule,
                      Json(written.name).dump(-1, ' ', true, Json::error_handler_t::replace), full_name),
          fmt::format("Correct it: {}. If it means another tool, list it under `tools`.",
                      written.is_mock ? "a mock takes a tool's exact name"
                                      : "it must be a name or a glob, and not a regular expression"));
    }
  }
}

}  // namespace trodden::check
