#pragma once

#include <string>
#include <vector>

#include "compare/answers/judge.hpp"

namespace trodden::compare {

/// The `facts` judge, for two replies to one question.
Judgement judge_facts(const std::string& before, const std::string& after, const std::string& question);
/// A number, id or URL that is in each recorded answer and not in `after`, or "".
std::string dropped_constant(const std::vector<std::string>& recorded, const std::string& after);

}  // namespace trodden::compare
