#pragma once

#include <string>
#include <vector>

#include "compare/answers/judge.hpp"
#include "trodden/compare/compare.hpp"

namespace trodden::compare {

struct Judgement {
  bool differs = false;  ///< In more than wording.
  std::string reason;
};

/// Two texts that are not equal, by the judge that the rules name. With no outside judge where the
/// rules name one, they differ.
Judgement judge_texts(const std::string& before, const std::string& after, const std::string& question,
                      const Criteria& criteria);

/// A number, id or URL that is in each recorded answer and not in `after`, or "".
std::string dropped_constant(const std::vector<std::string>& recorded, const std::string& after);

}  // namespace trodden::compare
