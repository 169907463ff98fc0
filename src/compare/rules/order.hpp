#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// Finds the writes to one thing, and the handoffs, that now come before one that they followed. The row
/// that was overtaken has an empty entry.
ChangesByRow order_changes(const RuleContext& context);

}  // namespace trodden::compare
