#include "trodden/values/id_pairs.hpp"

#include <algorithm>
#include <cctype>

#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"

namespace trodden::values {
namespace {

bool holds_digit(std::string_view word) { return has_any(word, is_digit); }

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

}  // namespace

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
        [](std::string_view part) { return holds_digit(part) && !code.found_in(part); });
  }
  const auto is_jumbled = [](std::string_view part) {
    return part.size() >= shortest && turns_in(part) >= 3 && turns_in(part) * 5 >= part.size();
  };
  const WordPair letters = words.differing("");
  return parts.both_or_by_chance(is_jumbled) &&
         parts.both([](std::string_view part) { return turns_in(part) > 0; }) &&
         (letters.either(holds_digit) || letters.was.size() >= long_enough) &&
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
           (holds_digit(part) ? turns_in(part) >= 2 : mixed_case.found_in(part));
  };
  if (parts.both_or_by_chance(is_scrambled) && letters.was.size() * 3 > parts.was.size() * 2) return true;
  constexpr size_t shortest_word = 4;
  const bool in_a_word =
      letters.both([](std::string_view text) { return text.size() >= shortest_word && !holds_digit(text); });
  return parts.both_or_by_chance(holds_digit) && !in_a_word &&
         !parts.either([](std::string_view part) { return word.found_in(part); });
}

}  // namespace trodden::values
