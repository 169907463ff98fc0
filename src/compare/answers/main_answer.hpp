#pragma once

#include "compare/answers/text_pair.hpp"

namespace trodden::compare {

/// What became of the thing that the recorded text gave as its answer. The rest of a text is background.
struct MainAnswer {
  bool is_kept = false;
  Reason change;  ///< Where this is empty and nothing is kept, the recorded text has no answer to point at.
};
MainAnswer main_answer_of(const TextPair& texts);

}  // namespace trodden::compare
