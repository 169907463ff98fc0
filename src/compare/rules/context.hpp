#pragma once

#include <map>
#include <vector>

#include "compare/align/actions.hpp"
#include "compare/align/alignment.hpp"
#include "compare/align/conversation.hpp"
#include "compare/rules/invariants.hpp"
#include "trodden/compare/compare.hpp"

namespace trodden::compare {

/// All that the rules look at when they compare one run with one variant.
struct RuleContext {
  const Variant& variant;
  const Trajectory& run;
  const ActionPair& pair;
  const Alignment& alignment;
  const Invariants& invariants;
  const Question& question;
  const Criteria& criteria;
};

/// Changes found by the rules that look beyond one row. They replace what the row alone would show.
using ChangesByRow = std::map<size_t, std::vector<Change>>;

}  // namespace trodden::compare
