#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "compare/word_lists.hpp"

namespace trodden::compare {

struct Unit {
  std::string_view measures;  ///< Such as "money".
  std::string_view name;
};

/// One of several outcomes that exclude each other.
struct Outcome {
  int scale = 0;
  int side = 0;
  int sides = 2;
  bool is_relative = false;  ///< As "older" is.
};

/// The words that the `facts` judge knows.
struct Vocabulary {
  using Values = std::unordered_map<std::string_view, int>;

  WordSet stop, common, title, adverb, object, german, before_german_name, negation, negation_after, idiom,
      clause, condition, yes, no;
  Values numbers, ordinals, powers_of_ten, months, days;
  std::unordered_map<std::string_view, Unit> units;
  std::unordered_map<std::string_view, std::vector<Outcome>> outcomes;
  std::vector<std::string_view> refusals;

  bool knows(std::string_view word) const;
};
const Vocabulary& vocabulary();

/// Null for a word that the map lacks.
template <class Map>
const typename Map::mapped_type* entry_for(const Map& map, std::string_view word) {
  const auto found = map.find(word);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace trodden::compare
