#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// For as long as the user says the same: finds the writes that no longer wait for the user, and the turns
/// that no longer call a tool.
ChangesByRow turn_changes(const RuleContext& context);

}  // namespace trodden::compare
