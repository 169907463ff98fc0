#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// The backslash escapes of JSON text and of Python's repr. Any other backslash stands for itself.
namespace trodden {

struct TextSpan {
  size_t begin = 0;
  size_t end = 0;
};

/// With one layer of escapes read, so shorter unless it has none.
std::string without_escapes(std::string_view text);

/// Where spans of `without_escapes(text)` lie in `text`. They must be in order and must not overlap.
std::vector<TextSpan> spans_as_escaped(std::string_view text, std::vector<TextSpan> spans);

}  // namespace trodden
