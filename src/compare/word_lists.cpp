#include "compare/word_lists.hpp"

#include "trodden/support/text.hpp"

namespace trodden::compare {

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

const ToolWords& tool_words() {
  static const ToolWords words = [] {
    const WordLists lists(
#include "compare/assets/tool_words.txt.inc"
    );
    return ToolWords{.write = lists.words("write"),
                     .write_or_noun = lists.words("write_or_noun"),
                     .write_when_last = lists.words("write_when_last"),
                     .read = lists.words("read"),
                     .read_or_noun = lists.words("read_or_noun"),
                     .check = lists.words("check"),
                     .question = lists.words("question"),
                     .compute = lists.words("compute"),
                     .conjunction = lists.words("conjunction"),
                     .workspace = lists.words("workspace"),
                     .id_key = lists.words("id_key"),
                     .target_key = lists.words("target_key"),
                     .quantity_key = lists.words("quantity_key"),
                     .code_key = lists.words("code_key"),
                     .command = lists.words("command")};
  }();
  return words;
}

}  // namespace trodden::compare
