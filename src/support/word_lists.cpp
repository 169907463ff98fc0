#include "trodden/support/word_lists.hpp"

#include "trodden/support/text.hpp"

namespace trodden {

WordLists::WordLists(std::string_view asset) {
  std::string_view section;
  for (const std::string_view line : split_lines(asset)) {
    if (line.empty() || line.front() == '#') continue;
    if (line.front() == '[') {
      section = line.substr(1, line.size() - 2);
    } else {
      sections_[section].push_back(line);
    }
  }
}

const std::vector<std::string_view>& WordLists::lines(std::string_view section) const {
  return sections_.at(section);
}

WordSet WordLists::words(std::string_view section) const {
  WordSet found;
  for (const std::string_view line : lines(section)) {
    for (const std::string_view word : split(line, ' ')) found.insert(word);
  }
  return found;
}

}  // namespace trodden
