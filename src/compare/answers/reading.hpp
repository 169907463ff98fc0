#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "compare/answers/tokens.hpp"

namespace trodden::compare {

using Terms = std::unordered_set<std::string>;

struct Fact {
  enum class Kind { number, date, id, url, name, outcome, comparison };

  Kind kind = Kind::number;
  std::string sort;   ///< Only a fact of the same sort can replace it: "money", "year", "name".
  std::string value;  ///< Equal for equal facts.
  std::string unit;
  std::string initials;  ///< Of the whole name that it is a word of.
  std::string previous;  ///< The stems of the content words on either side, within the sentence.
  std::string next;
  size_t token = 0;
};

/// What a text states, as far as its words show. It refers to the text.
struct Reading {
  explicit Reading(std::string_view text);

  /// "" where that is out of range, or in another clause than token `from`.
  std::string_view word_near(size_t from, int offset) const;
  bool mentions(const Fact& fact) const;
  /// The fact as it was written, with the rest of its name or its unit.
  std::string quote(const Fact& fact) const;

  std::vector<Token> tokens;
  std::vector<std::string> stems;  ///< By token; "" for one with no content.
  std::vector<Fact> facts;         ///< In the order of their tokens.
  Terms mentioned;                 ///< Each word, and each value in every form that would count as the same.
  Terms content;                   ///< The stems of the words that carry meaning.

  Terms negated;           ///< The stems that negations bear on.
  Terms in_negative;       ///< The stems in clauses that have a negation or a negative outcome.
  Terms in_positive;       ///< The stems in all other clauses.
  Terms negated_clauses;   ///< The stems of each clause with a negation, joined.
  Terms positive_clauses;  ///< Likewise for each with none.
};

}  // namespace trodden::compare
