#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// For a write that was asked the same on both sides: whether its result says that it did something else.
std::optional<Change> changed_receipt(const RuleContext& context, const Row& row);

}  // namespace trodden::compare
