#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "compare/answers/reading/tokens.hpp"

namespace trodden::compare {

using Terms = std::unordered_set<std::string>;

struct Fact {
  enum class Kind { number, date, id, url, name, outcome, comparison };

  Kind kind = Kind::number;
  std::string sort;   ///< Only a fact of the same sort can replace it: "money", "year", "name".
  std::string value;  ///< Equal for equal facts.
  std::string unit;
  std::string initials;         ///< Of the whole name that it is a word of.
  bool continues_name = false;  ///< The fact before it is a word of the same name.
  std::string previous;         ///< The stems of the content words on either side, within the sentence.
  std::string next;
  size_t token = 0;

  bool is_figure() const { return kind == Kind::number || kind == Kind::id; }
};

/// What one clause states or denies.
struct Claim {
  Terms stems;
  Terms negated;          ///< The stems that its negations bear on.
  std::string signature;  ///< Its stems in order.
  bool has_negation = false;
  bool is_negative = false;  ///< By a negation, or by an outcome such as "denied".
  size_t begin = 0;          ///< Its tokens.
  size_t end = 0;
};

/// What a text states, as far as its words show. It refers to the text.
struct Reading {
  explicit Reading(std::string_view whole);

  /// "" where that is out of range, or in another clause than token `from`.
  std::string_view word_near(size_t from, int offset) const;
  bool mentions(const Fact& fact) const;
  /// The fact as it was written, with the rest of its name or its unit.
  std::string quote(const Fact& fact) const;
  /// The text from token `begin` up to token `end`, cut short for a message.
  std::string excerpt(size_t begin, size_t end) const;

  std::string_view text;
  std::vector<Token> tokens;
  std::vector<std::string> stems;  ///< By token; "" for one with no content.
  std::vector<Fact> facts;         ///< In the order of their tokens.
  Terms mentioned;                 ///< Each word, and each value in every form that would count as the same.
  Terms content;                   ///< The stems of the words that carry meaning.
  std::vector<Claim> claims;
};

}  // namespace trodden::compare
