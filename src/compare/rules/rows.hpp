#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// What one row shows by itself.
std::vector<Change> row_changes(const RuleContext& context, const Row& row);

}  // namespace trodden::compare
