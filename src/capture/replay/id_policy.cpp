#include "capture/replay/id_policy.hpp"

#include "trodden/values/ids.hpp"

namespace trodden::capture {
namespace {

bool is_plain_number(std::string_view word) { return word.find_first_not_of("-0123456789") == word.npos; }

bool is_like_date(std::string_view word) { return word.find_first_of(" :/") != word.npos; }

}  // namespace

bool could_be_id(const Segment& segment, std::string_view key) {
  if (segment.kind == Segment::Kind::separator) return false;
  if (segment.text.size() >= shortest_unmistakable_id) return true;
  const std::string lead = lead_of(segment, key);
  return values::is_called_id(lead) || values::follows_numbered_thing(lead);
}

bool can_be_renamed(const Segment& segment, std::string_view key) {
  constexpr size_t digits_past_chance = 9;
  if (segment.kind != Segment::Kind::word || !is_plain_number(segment.text) ||
      segment.text.size() >= digits_past_chance)
    return could_be_id(segment, key);
  // In a list of numbers, the label is that of the list.
  Segment first = segment;
  const size_t opening = segment.before.find_last_not_of("0123456789, \n\\\"'");
  if (opening != segment.before.npos && segment.before[opening] == '[')
    first.before = segment.before.substr(0, opening + 1);
  const std::string lead = lead_of(first, key);
  return values::is_called_id(lead) || values::follows_numbered_thing(lead) || lead.ends_with('#');
}

bool are_ids(const Segment& was, const Segment& now, std::string_view key) {
  if (was.kind == Segment::Kind::word && now.kind == was.kind && values::are_random(was.text, now.text))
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
