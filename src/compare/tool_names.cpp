#include "compare/tool_names.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "trodden/support/word_lists.hpp"
#include "trodden/values/words.hpp"

namespace trodden::compare {
namespace {

/// The sections of assets/tool_words.txt.
struct ToolWords {
  WordSet write, write_or_noun, write_when_last, read, read_or_noun, check, question, compute, conjunction,
      workspace;
};

const ToolWords& tool_words() {
  static const WordLists lists(
#include "compare/assets/tool_words.txt.inc"
  );
  static const ToolWords words{lists.words("write"),           lists.words("write_or_noun"),
                               lists.words("write_when_last"), lists.words("read"),
                               lists.words("read_or_noun"),    lists.words("check"),
                               lists.words("question"),        lists.words("compute"),
                               lists.words("conjunction"),     lists.words("workspace")};
  return words;
}

/// `list_items` of `mcp__shop__list_items`, `shop.list_items` or `shop/list_items`.
std::string_view without_namespace(std::string_view tool) {
  if (const size_t at = tool.rfind("__"); at != std::string_view::npos && at + 2 < tool.size()) {
    tool.remove_prefix(at + 2);
  }
  const size_t at = tool.find_last_of("./:");
  return at == std::string_view::npos ? tool : tool.substr(at + 1);
}

NamedAs harmless_verb(const std::string& word) {
  const ToolWords& known = tool_words();
  if (known.check.contains(word)) return NamedAs::check;
  if (known.compute.contains(word)) return NamedAs::computation;
  if (known.read.contains(word) || known.read_or_noun.contains(word)) return NamedAs::read;
  return NamedAs::unknown;
}

/// `check_in`, and the second verb of `find_and_book` or `get_or_mint`.
bool hides_a_write(const std::vector<std::string>& words) {
  const ToolWords& known = tool_words();
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "check" && (words[i] == "in" || words[i] == "out" || words[i] == "off")) return true;
    if (i < 2 || !known.conjunction.contains(words[i - 1])) continue;
    if (harmless_verb(words[i]) != NamedAs::unknown) continue;
    if (known.write_or_noun.contains(words[i]) || harmless_verb(words[i - 2]) != NamedAs::unknown)
      return true;
  }
  return false;
}

/// In `list_push` or `search_service_stop`, what could be a reading verb is only the subject.
bool ends_in_a_write(const std::vector<std::string>& words) {
  const ToolWords& known = tool_words();
  if (words.empty() || !known.write_when_last.contains(words.back())) return false;
  const auto is_surely_a_verb = [&](const std::string& word) {
    return (known.read.contains(word) && word != "search") || known.check.contains(word) ||
           known.question.contains(word);
  };
  return std::ranges::none_of(words, is_surely_a_verb);
}

/// `load_rows_into_table`.
bool loads_somewhere(const std::vector<std::string>& words) {
  return std::any_of(std::ranges::find(words, "load"), words.end(),
                     [](const std::string& word) { return word == "into" || word == "to"; });
}

}  // namespace

NamedAs named_as(std::string_view tool) {
  const ToolWords& known = tool_words();
  const std::string_view own_name = without_namespace(tool);
  // An MCP server's name says nothing about its tools.
  for (const std::string& word : values::words_of_name(tool.starts_with("mcp__") ? own_name : tool)) {
    if (known.write.contains(word)) return NamedAs::write;
  }
  const std::vector<std::string> words = values::words_of_name(own_name);
  if (hides_a_write(words) || ends_in_a_write(words) || loads_somewhere(words)) return NamedAs::write;
  if (words.size() > 1 && known.question.contains(words.front())) return NamedAs::check;

  bool after_possible_write = false;
  for (const std::string& word : words) {
    const NamedAs verb = harmless_verb(word);
    if (verb != NamedAs::unknown && (!after_possible_write || known.read.contains(word))) return verb;
    after_possible_write = after_possible_write || known.write_or_noun.contains(word);
  }
  return after_possible_write ? NamedAs::write : NamedAs::unknown;
}

bool is_shell_or_editor(std::string_view tool) {
  const std::vector<std::string> words = values::words_of_name(without_namespace(tool));
  return !words.empty() && std::ranges::all_of(words, [](const std::string& word) {
    return tool_words().workspace.contains(word);
  });
}

}  // namespace trodden::compare
