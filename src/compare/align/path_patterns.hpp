#pragma once

// URLs and paths with an id in them. In a pattern, `*` stands for the text between two separators.

#include <string>
#include <string_view>
#include <vector>

namespace trodden::compare {

/// The text between separators, and each separator.
std::vector<std::string_view> pieces_of(std::string_view text);
bool fits_pattern(std::string_view text, std::string_view pattern);

struct VaryingParts {
  bool share_a_part = false;          ///< Otherwise each value is an id as a whole.
  std::vector<std::string> patterns;  ///< None where more than ids and times vary.
};
/// Finds what varies among the values that one argument took in each recording.
VaryingParts varying_parts(const std::vector<std::vector<std::string>>& recordings);

}  // namespace trodden::compare
