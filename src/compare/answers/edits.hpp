#pragma once

#include "compare/answers/text_pair.hpp"

namespace trodden::compare {

/// Lines the two texts up word by word. Where a passage is nearly the same on both sides, a fact or a
/// negation that differs in it has changed, whatever else the texts say.
Reason edited_in_place(const TextPair& texts);

}  // namespace trodden::compare
