#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "trodden/values/words.hpp"

namespace trodden::compare {

/// One of several outcomes that exclude each other.
struct Outcome {
  int scale = 0;
  int side = 0;
  int sides = 2;
  bool is_relative = false;  ///< As "older" is.
};

/// The words that the `facts` judge knows.
struct Lexicon {
  using Values = std::unordered_map<std::string_view, int>;

  WordSet stop, common, title, adverb, object, german, before_german_name, negation, negation_after, idiom,
      clause, conjunction, condition, yes, no, acknowledgement, greeting, implies_negation, never_last,
      copula, preposition, filler, time_noun, quantity_noun;
  Values numbers, ordinals, months, days;
  std::unordered_map<std::string_view, std::vector<Outcome>> outcomes;
  std::vector<std::string_view> refusals, nothing_found, month_names;

  bool knows(std::string_view word) const;
};
const Lexicon& lexicon();

}  // namespace trodden::compare
