#include "trodden/values/ids.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/values/times.hpp"
#include "trodden/values/words.hpp"

namespace trodden::values {
namespace {

constexpr size_t longest_id = 512;

bool is_whole_number(const Json& value) { return value.is_number_integer() || is_big_integer(value); }

bool is_single_token(std::string_view text) {
  return text.size() <= longest_id &&
         has_only(text, [](char c) { return is_alphanumeric(c) || is_one_of(c, "_-:./#=+~?&%@"); });
}

/// "49.00", "-5", "20%", "49USD", "USD49" or "1.5kg".
bool is_measurement(std::string_view text) {
  if (text.size() > 3 && is_currency(ascii_lower(text.substr(0, 3)))) text.remove_prefix(3);
  size_t end = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  while (end < text.size() && (is_digit(text[end]) || text[end] == '.')) ++end;
  const std::string unit = ascii_lower(text.substr(end));
  return end > 0 && (unit.empty() || known_words().units.contains(unit) ||
                     known_words().powers_of_ten.contains(unit) || (unit.size() <= 3 && contains(text, ".")));
}

/// How often a word turns from letters to digits or back, or from small letters to capitals.
size_t turns_in(std::string_view word) {
  size_t turns = 0;
  for (size_t i = 1; i < word.size(); ++i) {
    const char last = word[i - 1];
    const char next = word[i];
    if (!is_alphanumeric(last) || !is_alphanumeric(next)) continue;
    if (is_digit(last) != is_digit(next) || (is_lower(last) && is_upper(next))) ++turns;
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

constexpr std::string_view label_end = R"([\s\\"'`*:=#\[(]{1,8}$)";

std::string one_of(const WordSet& words) { return fmt::format("(?i:{})", fmt::join(words, "|")); }

}  // namespace

bool is_id_key(std::string_view key) { return ends_in_word_of(key, known_words().id_key); }
bool is_quantity_key(std::string_view key) { return ends_in_word_of(key, known_words().quantity_key); }
bool is_money_key(std::string_view key) { return ends_in_word_of(key, known_words().money_key); }

bool is_id(std::string_view key, const Json& value) {
  const auto names_a_thing = [&] { return is_id_key(key) || ends_in_word_of(key, known_words().target_key); };
  if (is_whole_number(value)) return names_a_thing();
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  if (!is_single_token(text) || is_time(text)) return false;
  if (has_only(text, is_digit)) return names_a_thing();
  if (is_id_key(key)) return true;
  const bool is_expression = has_any(text, [](char c) { return is_one_of(c, "=+/.&"); }) &&
                             ends_in_word_of(key, known_words().code_key);
  return text.size() >= 3 && has_digit(text) && !is_measurement(text) && !contains(text, "@") &&
         !is_quantity_key(key) && !is_expression;
}

bool could_be_random_id(const Json& value) {
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  return text.size() >= 6 &&
         has_only(text, [](char c) { return is_digit(c) || is_one_of(c, "abcdefABCDEF"); });
}

bool is_target(std::string_view key, const Json& value) {
  if (!value.is_string() && !is_whole_number(value)) return false;
  if (is_id(key, value)) return true;
  const std::string text = as_text(value);
  if (text.empty() || text.size() > longest_id || is_quantity_key(key)) return false;
  if (is_id_key(key) || ends_in_word_of(key, known_words().target_key)) return true;
  if (has_only(text, is_digit)) return text.size() >= (value.is_string() ? 3 : 4);
  return is_single_token(text) && has_any(text, is_letter) && !is_time(text) &&
         has_any(text, [](char c) { return is_one_of(c, "@/."); });
}

bool are_random(std::string_view was, std::string_view now) {
  const WordPair words{was, now};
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

bool differ_as_serials(std::string_view was, std::string_view now) {
  const WordPair words{was, now};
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

bool is_called_id(std::string_view lead) {
  static const Regex words(
      fmt::format(R"((?:(?:\b|_){}|[a-z]I[Dd]s?|\b{}(?:[ _]?(?i:number|no\.?)|(?= ?#)))(?: is)?{})",
                  one_of(known_words().id_label), one_of(known_words().numbered_thing), label_end));
  return words.found_in(lead);
}

bool is_called_category(std::string_view lead) {
  static const Regex words(
      fmt::format(R"((?:\b|_|[a-z](?=[A-Z])){}[ _-]?(?i:ids?)\W+$)", one_of(known_words().category)));
  return words.found_in(lead);
}

bool follows_numbered_thing(std::string_view lead) {
  static const Regex words(
      fmt::format(R"((?:\b|_){}s?(?: is)?{})", one_of(known_words().numbered_thing), label_end));
  return words.found_in(lead);
}

bool is_just_made(std::string_view lead, std::string_view word) {
  constexpr std::string_view verb = R"(\b(?i:created|opened|filed|placed|booked|started|queued|submitted))";
  static const Regex thing(
      fmt::format(R"({} (?:\w+ ){{0,3}}{}{})", verb, one_of(known_words().numbered_thing), label_end));
  static const Regex bare(fmt::format("{}{}", verb, label_end));
  static const Regex serial(R"(^[A-Z]+-\d+$)");
  return thing.found_in(lead) || (bare.found_in(lead) && serial.found_in(word));
}

}  // namespace trodden::values
