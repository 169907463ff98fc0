#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace trodden {

using WordSet = std::unordered_set<std::string_view>;

/// An embedded asset of `[section]` headings, each above lines of words. `#` begins a comment line.
class WordLists {
 public:
  explicit WordLists(std::string_view asset);

  const std::vector<std::string_view>& lines(std::string_view section) const;
  WordSet words(std::string_view section) const;

 private:
  std::unordered_map<std::string_view, std::vector<std::string_view>> sections_;
};

/// Null for a word that the map lacks.
template <class Map>
const typename Map::mapped_type* entry_for(const Map& map, std::string_view word) {
  const auto found = map.find(word);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace trodden
