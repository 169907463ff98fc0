#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trodden/support/word_lists.hpp"

namespace trodden::values {

struct Unit {
  std::string_view measures;  ///< Such as "money".
  std::string_view name;
};

/// The sections of assets/value_words.txt.
struct Words {
  WordSet id_label, id_key, category, numbered_thing, target_key, quantity_key, code_key, command;
  std::unordered_map<std::string_view, int> powers_of_ten;
  std::unordered_map<std::string_view, Unit> units;
};
const Words& known_words();

/// The words of `getHTTPStatus`, `get_http_status` or `get-http-status`, in lower case.
std::vector<std::string> words_of_name(std::string_view name);
bool ends_in_word_of(std::string_view name, const WordSet& set);

}  // namespace trodden::values
