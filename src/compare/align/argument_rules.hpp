#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compare/differences.hpp"
#include "trodden/project/rules.hpp"
#include "trodden/trajectory/baseline.hpp"

namespace trodden::compare {

using Freed = std::map<std::string, FreedArguments>;
using Places = std::set<query::NodePath>;

/// The `tools` rules and a baseline's freed arguments, as they apply to each tool's arguments.
class ArgumentRules {
 public:
  ArgumentRules(const project::Rules& rules, const Freed& freed) : rules_(rules), freed_(freed) {}

  /// Fills in defaults, removes what is ignored and sorts what is unordered. Returns the places to be
  /// compared as text. Throws Error on a freed path that is not valid.
  Places apply(const Step& call, LazyCopy& args);

  /// Where the arguments hold prose that the agent composed, and that no rule pins.
  Places composed(const Step& call, const Json& args);
  /// Where an `exact` rule pins the arguments.
  Places pinned(const Step& call, const Json& args);

  /// Where recording showed the arguments to hold an id that the agent makes up.
  Places freed_ids(const Step& call);

  /// The top-level arguments in which a call may differ from this one.
  std::set<std::string> loose_arguments(const Step& call, Effect effect);

 private:
  struct MergedRule : project::ToolRule {
    std::vector<query::JsonPath> freed_ids;
    std::vector<query::JsonPath> freed_whole;  ///< Ignored, unless a rule pins them.
    std::vector<std::pair<query::JsonPath, const std::vector<std::string>*>> patterns;
  };
  const MergedRule& merged_rule(const Step& call);

  const project::Rules& rules_;
  const Freed& freed_;
  std::map<std::string, MergedRule> merged_;
};

/// A URL or a path as the text between its separators, and each separator.
std::vector<std::string_view> pieces_of(std::string_view text);
bool is_piece_separator(std::string_view piece);

/// The value without what is at those places.
Json without(Json value, const Places& places);
/// The members, at any depth, that are null or empty.
Places blank_members(const Json& args);
/// Whether the path is at or under one of the places.
bool is_within(query::NodePath path, const Places& places);

}  // namespace trodden::compare
