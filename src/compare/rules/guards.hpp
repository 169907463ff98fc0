#pragma once

// Which writes each recorded check stands before.

#include <vector>

#include "compare/rules/context.hpp"

namespace trodden::compare {

/// A recorded check, and of the writes that followed it, those that the run makes first.
struct Guard {
  const Action* check = nullptr;
  const Row* next_write = nullptr;
  const Row* related_write = nullptr;  ///< Among those that share a subject with it; may be null.
};

/// The guards come in the recorded order. A read that may turn out to be a check has one too.
std::vector<Guard> guards_in(const RuleContext& context);

}  // namespace trodden::compare
