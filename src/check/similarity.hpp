#pragma once

#include <string_view>

namespace trodden::check {

/// From 0 to 1, by Ratcliff and Obershelp's method with the shortcut of Python's difflib, so that a
/// threshold tuned under AgentGuard keeps its meaning. Its work is bounded: on texts of many
/// thousands of characters it may fall short of the true figure.
double text_similarity(std::string_view before, std::string_view after);

}  // namespace trodden::check
