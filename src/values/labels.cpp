#include "trodden/values/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "trodden/support/regex.hpp"
#include "trodden/values/words.hpp"

namespace trodden::values {
namespace {

constexpr std::string_view label_end = R"([\s\\"'`*:=#\[(]{1,8}$)";

std::string one_of(const WordSet& words) { return fmt::format("(?i:{})", fmt::join(words, "|")); }

}  // namespace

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
