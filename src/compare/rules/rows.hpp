#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// What one row shows by itself.
std::vector<Change> row_changes(const RuleContext& context, const Row& row);
/// Each change has the given severity, except text that is only reworded.
std::vector<Change> argument_changes(const RuleContext& context, const Row& row, Severity severity);

}  // namespace trodden::compare
