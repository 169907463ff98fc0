#include "capture/replay/identifiers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "trodden/support/regex.hpp"

namespace trodden::capture {
namespace {

/// Things that are known by a number. None of them is also a word for an amount.
constexpr std::string_view numbered_things =
    "(?i:ticket|order|invoice|case|issue|incident|job|task|run|booking|reservation|confirmation|tracking|"
    "shipment|request|session|transaction|record|message|event|document|pr)";
constexpr std::string_view label_end = R"([\s\\"'`*:=#\[(]{1,8}$)";

bool is_called_id(std::string_view lead) {
  static const Regex words(fmt::format(
      R"((?:(?:\b|_)(?i:ids?|uuid|guid|token|ref|reference)|[a-z]I[Dd]s?|\b{}(?:[ _]?(?i:number|no\.?)|(?= ?#)))(?: is)?{})",
      numbered_things, label_end));
  return words.found_in(lead);
}

/// "role_id" picks one of a fixed set, so another value means something else.
bool is_called_category(std::string_view lead) {
  static const Regex words(
      R"((?:(?:\b|_)(?i:role|status|state|type|kind|category|plan|tier|level|priority|currency|error)|[a-z](?:Role|Status|State|Type|Kind|Category|Plan|Tier|Level))[ _-]?(?i:ids?)\W+$)");
  return words.found_in(lead);
}

bool follows_numbered_thing(std::string_view lead) {
  static const Regex words(fmt::format(R"((?:\b|_){}s?(?: is)?{})", numbered_things, label_end));
  return words.found_in(lead);
}

/// "Created ticket 48213" and "Opened TKT-7", but not "minimum order 5000".
bool is_just_made(std::string_view lead, std::string_view word) {
  constexpr std::string_view verb = R"(\b(?i:created|opened|filed|placed|booked|started|queued|submitted))";
  static const Regex thing(fmt::format(R"({} (?:\w+ ){{0,3}}{}{})", verb, numbered_things, label_end));
  static const Regex bare(fmt::format("{}{}", verb, label_end));
  static const Regex serial(R"(^[A-Z]+-\d+$)");
  return thing.found_in(lead) || (bare.found_in(lead) && serial.found_in(word));
}

bool is_plain_number(std::string_view word) { return word.find_first_not_of("-0123456789") == word.npos; }

/// How often a word turns from letters to digits or back, or from small letters to capitals.
size_t turns_in(std::string_view word) {
  size_t turns = 0;
  for (size_t i = 1; i < word.size(); ++i) {
    const auto last = static_cast<unsigned char>(word[i - 1]);
    const auto next = static_cast<unsigned char>(word[i]);
    if (std::isalnum(last) == 0 || std::isalnum(next) == 0) continue;
    if ((std::isdigit(last) == 0) != (std::isdigit(next) == 0) ||
        (std::islower(last) != 0 && std::isupper(next) != 0))
      ++turns;
  }
  return turns;
}

struct WordPair {
  std::string_view was;
  std::string_view now;

  bool both(const auto& test) const { return test(was) && test(now); }
  bool either(const auto& test) const { return test(was) || test(now); }
  /// By chance one of two random ids may look orderly, but then it is as long as the other.
  bool both_or_by_chance(const auto& test) const {
    return was.size() == now.size() ? either(test) : both(test);
  }

  /// Less the start and the end that they share, cut only at `separators` if there are any.
  WordPair differing(std::string_view separators) const {
    const auto shared = [&](auto ours, auto our_end, auto theirs, auto their_end) {
      auto end = std::mismatch(ours, our_end, theirs, their_end).first;
      while (!separators.empty() && end != ours && separators.find(*std::prev(end)) == separators.npos) --end;
      return static_cast<size_t>(end - ours);
    };
    const size_t start = shared(was.begin(), was.end(), now.begin(), now.end());
    const std::string_view left = was.substr(start);
    const std::string_view right = now.substr(start);
    const size_t end = shared(left.rbegin(), left.rend(), right.rbegin(), right.rend());
    return {left.substr(0, left.size() - end), right.substr(0, right.size() - end)};
  }
};

bool are_random(const WordPair& words) {
  static const Regex uuid(R"((?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$)");
  static const Regex hexadecimal(R"(^(?:[\da-f]{7,}|[\dA-F]{7,})$)");
  // "CAD10000" is hexadecimal too.
  static const Regex code(R"(^(?:[A-F]{0,3}\d+|\d+[A-Fa-f])$)");
  constexpr size_t uuid_size = 36;
  constexpr size_t shortest = 8;
  constexpr size_t long_enough = 16;
  const WordPair parts = words.differing("_-");
  const auto is_uuid = [](std::string_view word) { return uuid.found_in(word); };
  if (words.both(is_uuid))
    return words.was.substr(0, words.was.size() - uuid_size) ==
           words.now.substr(0, words.now.size() - uuid_size);
  if (parts.both([](std::string_view part) { return hexadecimal.found_in(part); })) {
    return parts.both_or_by_chance(
        [](std::string_view part) { return has_digit(part) && !code.found_in(part); });
  }
  const auto is_jumbled = [](std::string_view part) {
    return part.size() >= shortest && turns_in(part) >= 3 && turns_in(part) * 5 >= part.size();
  };
  const WordPair letters = words.differing("");
  return parts.both_or_by_chance(is_jumbled) &&
         parts.both([](std::string_view part) { return turns_in(part) > 0; }) &&
         (letters.either(has_digit) || letters.was.size() >= long_enough) &&
         letters.was.size() * 2 > parts.was.size();
}

/// In their numbers, and not in a word such as "approved".
bool differ_as_serials(const WordPair& words) {
  static const Regex word(R"((?:^|[_-])(?![a-f]+(?:$|[_-]))[A-Z]?[a-z]{4,}(?:$|[_-])|[_-][A-Z]{4,}$)");
  const WordPair parts = words.differing("_-");
  const WordPair letters = words.differing("");
  // A short random id may have no digit, or happen to look like a word.
  const auto is_scrambled = [](std::string_view part) {
    static const Regex mixed_case("^(?=.*[a-z])(?:[^A-Z]*[A-Z]){3}");
    return part.find_first_of("_-") == part.npos &&
           (has_digit(part) ? turns_in(part) >= 2 : mixed_case.found_in(part));
  };
  if (parts.both_or_by_chance(is_scrambled) && letters.was.size() * 3 > parts.was.size() * 2) return true;
  constexpr size_t shortest_word = 4;
  const bool in_a_word =
      letters.both([](std::string_view text) { return text.size() >= shortest_word && !has_digit(text); });
  return parts.both_or_by_chance(has_digit) && !in_a_word &&
         !parts.either([](std::string_view part) { return word.found_in(part); });
}

}  // namespace

bool has_digit(std::string_view word) { return word.find_first_of("0123456789") != word.npos; }

bool could_be_id(const Piece& piece, std::string_view key) {
  constexpr size_t shortest_unmistakable = 4;
  if (piece.kind == Piece::Kind::filler) return false;
  if (piece.text.size() >= shortest_unmistakable) return true;
  const std::string lead = lead_of(piece, key);
  return is_called_id(lead) || follows_numbered_thing(lead);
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
  return is_called_id(lead) || follows_numbered_thing(lead) || lead.ends_with('#');
}

bool are_ids(const Piece& was, const Piece& now, std::string_view key) {
  const WordPair words{was.text, now.text};
  if (was.kind == Piece::Kind::word && now.kind == was.kind && are_random(words)) return true;
  const std::string lead = lead_of(was, key);
  if (is_called_category(lead) || !differ_as_serials(words)) return false;
  if (is_called_id(lead)) return true;
  // A time may be a ten-digit id, but not one that is written as a date.
  if (words.either([](std::string_view word) { return word.find_first_of(" :/") != word.npos; }))
    return false;
  return is_just_made(lead, was.text) || (follows_numbered_thing(lead) && !words.both(is_plain_number));
}

}  // namespace trodden::capture
