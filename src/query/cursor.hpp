#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "trodden/support/characters.hpp"

namespace trodden::query {

inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
/// Every character outside ASCII counts as a letter.
inline bool is_name_start(char c) { return is_letter(c) || c == '_' || is_wide(c); }
inline bool is_name_part(char c) { return is_name_start(c) || is_digit(c); }

/// A parser's place in its text.
struct Cursor {
  std::string_view text;
  size_t offset = 0;

  bool at_end() const { return offset >= text.size(); }
  /// NUL past the end.
  char peek(size_t ahead = 0) const { return offset + ahead < text.size() ? text[offset + ahead] : '\0'; }
  std::string_view rest() const { return text.substr(std::min(offset, text.size())); }
  std::string_view since(size_t start) const { return text.substr(start, offset - start); }

  bool take(std::string_view expected) {
    if (!rest().starts_with(expected)) return false;
    offset += expected.size();
    return true;
  }

  std::string_view take_while(bool (*wanted)(char)) {
    const size_t start = offset;
    while (!at_end() && wanted(peek())) ++offset;
    return since(start);
  }

  void skip_blanks() { take_while(is_blank); }

  /// Takes blanks and `expected`, or else nothing.
  bool take_after_blanks(std::string_view expected) {
    const size_t start = offset;
    skip_blanks();
    if (take(expected)) return true;
    offset = start;
    return false;
  }
};

}  // namespace trodden::query
