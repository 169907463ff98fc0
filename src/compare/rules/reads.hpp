#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// Finds the reads that stopped returning data, and a run that calls no tool.
void find_lost_reads(const RuleContext& context, ChangesByRow& findings);
/// Describes the first tool result above that row which differs from the recorded one, or gives "".
std::string changed_result(const RuleContext& context, size_t before_row);

}  // namespace trodden::compare
