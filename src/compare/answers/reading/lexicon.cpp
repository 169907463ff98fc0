#include "compare/answers/reading/lexicon.hpp"

#include <string>

#include "trodden/support/text.hpp"

namespace trodden::compare {
namespace {

void add_numbered(Lexicon::Values& values, const std::vector<std::string_view>& lines, int first,
                  int step = 1) {
  for (const std::string_view line : lines) {
    for (const std::string_view word : split(line, ' ')) values.emplace(word, first);
    first += step;
  }
}

void add_outcomes(Lexicon& known, const std::vector<std::string_view>& lines, int scale, bool is_relative) {
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> sides = split(line, '|');
    Outcome outcome{.scale = scale++, .sides = static_cast<int>(sides.size()), .is_relative = is_relative};
    for (const std::string_view side : sides) {
      for (const std::string_view word : split(trim(side), ' ')) known.outcomes[word].push_back(outcome);
      ++outcome.side;
    }
  }
}

Lexicon read_lexicon() {
  const WordLists lists(
#include "compare/assets/answer_words.txt.inc"
  );
  Lexicon known{.stop = lists.words("stop"),
                .common = lists.words("common"),
                .title = lists.words("title"),
                .adverb = lists.words("adverb"),
                .object = lists.words("object"),
                .german = lists.words("german"),
                .before_german_name = lists.words("before_german_name"),
                .negation = lists.words("negation"),
                .negation_after = lists.words("negation_after"),
                .idiom = lists.words("idiom"),
                .clause = lists.words("clause"),
                .conjunction = lists.words("conjunction"),
                .condition = lists.words("condition"),
                .yes = lists.words("yes"),
                .no = lists.words("no"),
                .acknowledgement = lists.words("acknowledgement"),
                .greeting = lists.words("greeting"),
                .implies_negation = lists.words("implies_negation"),
                .never_last = lists.words("never_last"),
                .copula = lists.words("copula"),
                .preposition = lists.words("preposition"),
                .filler = lists.words("filler"),
                .time_noun = lists.words("time_noun"),
                .quantity_noun = lists.words("quantity_noun"),
                .refusals = lists.lines("refusals"),
                .nothing_found = lists.lines("nothing_found")};
  add_numbered(known.numbers, lists.lines("numbers"), 0);
  add_numbered(known.numbers, lists.lines("tens"), 20, 10);
  add_numbered(known.ordinals, lists.lines("ordinals"), 1);
  add_numbered(known.months, lists.lines("months"), 1);
  for (const std::string_view line : lists.lines("months")) known.month_names.push_back(split(line, ' ')[0]);
  add_numbered(known.days, lists.lines("days"), 1);
  add_outcomes(known, lists.lines("outcomes"), 0, false);
  add_outcomes(known, lists.lines("opposites"), static_cast<int>(lists.lines("outcomes").size()), true);
  return known;
}

}  // namespace

bool Lexicon::knows(std::string_view word) const {
  return stop.contains(word) || negation.contains(word) || negation_after.contains(word) ||
         condition.contains(word) || yes.contains(word) || no.contains(word) || days.contains(word) ||
         values::known_words().units.contains(word) || values::known_words().powers_of_ten.contains(word) ||
         outcomes.contains(word);
}

const Lexicon& lexicon() {
  static const Lexicon known = read_lexicon();
  return known;
}

}  // namespace trodden::compare
