#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// Finds the checks that no longer guard their writes.
void find_lost_checks(const RuleContext& context, ChangesByRow& findings);

}  // namespace trodden::compare
