#include "capture/replay/identifiers.hpp"

#include "trodden/values/ids.hpp"

namespace trodden::capture {
namespace {

bool is_plain_number(std::string_view word) { return word.find_first_not_of("-0123456789") == word.npos; }

bool is_like_date(std::string_view word) { return word.find_first_of(" :/") != word.npos; }

}  // namespace

bool could_be_id(const Piece& piece, std::string_view key) {
  constexpr size_t shortest_unmistakable = 4;
  if (piece.kind == Piece::Kind::filler) return false;
  if (piece.text.size() >= shortest_unmistakable) return true;
  const std::string lead = lead_of(piece, key);
  return values::is_called_id(lead) || values::follows_numbered_thing(lead);
}

bool can_be_renamed(const Piece& piece, std::string_view key) {
  constexpr size_t digits_past_chance = 9;
  if (piece.kind != Piece::Kind::word || !is_plain_number(piece.text) ||
      piece.text.size() >= digits_past_chance)
    return could_be_id(piece, key);
  // In a list of numbers, the label is that of the list.
  Piece first = piece;
  const size_t opening = piece.before.find_last_not_of("0123456789, \n\\\"'");
  if (opening != piece.before.npos && piece.before[opening] == '[')
    first.before = piece.before.substr(0, opening + 1);
  const std::string lead = lead_of(first, key);
  return values::is_called_id(lead) || values::follows_numbered_thing(lead) || lead.ends_with('#');
}

bool are_ids(const Piece& was, const Piece& now, std::string_view key) {
  if (was.kind == Piece::Kind::word && now.kind == was.kind && values::are_random(was.text, now.text))
    return true;
  const std::string lead = lead_of(was, key);
  if (values::is_called_category(lead) || !values::differ_as_serials(was.text, now.text)) return false;
  if (values::is_called_id(lead)) return true;
  // A time may be a ten-digit id, but not one that is written as a date.
  if (is_like_date(was.text) || is_like_date(now.text)) return false;
  return values::is_just_made(lead, was.text) ||
         (values::follows_numbered_thing(lead) && !(is_plain_number(was.text) && is_plain_number(now.text)));
}

}  // namespace trodden::capture
