#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "trodden/project/rules.hpp"

// Cuts a text into the parts that could change from run to run. TextMatcher decides whether one may.
namespace trodden::capture {

struct Segment {
  enum class Kind { separator, word, time, normalized };
  Kind kind = Kind::separator;
  std::string_view text;
  std::string_view before;  ///< The whole text before this segment.
  std::string_view rule;    ///< The `as` of the rule that matched.
};

/// The segments spell `text`, and point into it.
std::vector<Segment> segments_of(std::string_view text, const std::vector<project::Normalizer>& rules);

/// What leads up to the segment: the end of the text before it, or else the `key` that its text is under.
std::string lead_of(const Segment& segment, std::string_view key);
/// Whether words such as "today is" lead up to a time.
bool is_called_now(const Segment& segment, std::string_view key);

/// Visits every string and number, with the key that it is under.
void for_each_text(const Json& value, std::string_view key,
                   const std::function<void(std::string_view text, std::string_view key)>& visit);

}  // namespace trodden::capture
