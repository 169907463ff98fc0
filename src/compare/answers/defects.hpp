#pragma once

#include <string>
#include <string_view>

namespace trodden::compare {

/// How `after` is broken as a text where `before` was not, or "": it stops in mid-sentence, loops, ends in a
/// stack trace, or is a framework's notice that the agent ran out of steps.
std::string new_defect(std::string_view before, std::string_view after);

}  // namespace trodden::compare
