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

}  // namespace trodden
