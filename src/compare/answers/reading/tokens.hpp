#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trodden::compare {

struct Token {
  enum class Kind { word, number, time, id, url };

  Kind kind = Kind::word;
  std::string text;      ///< One spelling for all ways to write it: "1000" for "1,000.00", "15:00" for "3pm".
  std::string_view raw;  ///< As written.
  size_t clause = 0;
  bool opens_sentence = false;
  bool is_capitalised = false;
  bool is_heading = false;  ///< In a Markdown heading, or a label before a colon.
  bool is_asked = false;    ///< In a clause that ends with a question mark.
  size_t sentence = 0;
  bool is_aside = false;   ///< In parentheses.
  bool is_joined = false;  ///< Part of a hyphenated word.
};

/// Splits text in any script. Where no spaces set words apart, each two letters in a row are a word.
/// An ISO date becomes the tokens of "May 20 2024".
std::vector<Token> tokens_of(std::string_view text);

/// English endings come off; cutting the rest short serves for other languages.
std::string stem_of(std::string_view word);

}  // namespace trodden::compare
