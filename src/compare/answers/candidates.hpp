#pragma once

// What a request asks for, and what in a reply could be that.

#include <string_view>
#include <vector>

#include "compare/answers/text_pair.hpp"

namespace trodden::compare {

enum class Asked {
  nothing,  ///< An instruction, a statement, or a question of yes or no.
  explanation,
  thing,
  name,
  time,
  quantity,
};

/// By the first question word that opens a sentence, or that stands in one which ends in a question mark.
Asked asked_in(std::string_view request);

/// A figure, or the words of a name that the question does not have.
struct Candidate {
  std::vector<const Fact*> facts;
  bool is_modifier = false;    ///< As in "the American singer" or "Wagner's opera", or in parentheses.
  bool is_complement = false;  ///< As in "it is Oslo" or "written by Eliot".

  const Fact& head() const { return *facts.back(); }
  size_t first_token() const { return facts.front()->token; }
  bool is_given_in(const Reading& reading) const;
};
using Candidates = std::vector<Candidate>;

/// The candidates in the first sentence that has any, since an answer is given before its background.
Candidates leading_candidates(const TextPair& texts, const Reading& reading, Asked asked);

}  // namespace trodden::compare
