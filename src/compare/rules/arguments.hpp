#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// Each change has the given severity, except prose that is only reworded, and an empty argument that clears
/// nothing.
std::vector<Change> argument_changes(const RuleContext& context, const Row& row, Severity severity);

}  // namespace trodden::compare
