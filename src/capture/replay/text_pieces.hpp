#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "trodden/project/rules.hpp"

// The shapes of values that may change from run to run. Whether one may is decided elsewhere, on evidence.
namespace trodden::capture {

struct Piece {
  enum class Kind { filler, word, time, normalized };
  Kind kind = Kind::filler;
  std::string_view text;
  std::string_view before;  ///< All that precedes it.
  std::string_view rule;    ///< The `as` of the rule that matched.
};

/// The pieces spell `text`, and point into it.
std::vector<Piece> pieces_of(std::string_view text, const std::vector<project::Normalizer>& rules);

/// Whether a date, or a count of seconds or milliseconds since 1970, is within `days` of today.
bool is_near_now(std::string_view time, int days);
/// What leads up to the piece: the end of the text before it, or else the `key` that its text is under.
std::string lead_of(const Piece& piece, std::string_view key);
/// Whether words such as "today is" lead up to a time.
bool is_called_now(const Piece& piece, std::string_view key);

/// Visits every string and number, with the key that it is under.
void for_each_text(const Json& value, std::string_view key,
                   const std::function<void(std::string_view text, std::string_view key)>& visit);

}  // namespace trodden::capture
