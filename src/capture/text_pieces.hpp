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
/// Whether words such as "today is" lead up to the piece, or else are the `key` that its text is under.
bool is_called_now(const Piece& piece, std::string_view key);
/// Likewise for words such as "ticket_id:".
bool is_called_id(const Piece& piece, std::string_view key);
/// A short word such as "7" is an id only where it is called one; elsewhere it is a quantity.
bool could_be_id(const Piece& piece, std::string_view key);
bool has_digit(std::string_view word);
/// Letters and digits as ids mix them, and amounts and units do not.
bool has_id_shape(std::string_view word);

/// Visits every string and number, with the key that it is under.
void for_each_text(const Json& value, std::string_view key,
                   const std::function<void(std::string_view text, std::string_view key)>& visit);

}  // namespace trodden::capture
