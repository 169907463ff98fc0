#include "compare/answers/text_pair.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/answers/reading/lexicon.hpp"

namespace trodden::compare {

bool TextPair::is_short() const {
  constexpr size_t longest_short_text = 60;
  return std::max(before.tokens.size(), after.tokens.size()) <= longest_short_text;
}

bool TextPair::is_own(const Fact& fact) const {
  return fact.kind == Fact::Kind::outcome ||
         (!question.mentions(fact) && !context.calls.tool_words.contains(fact.value));
}

bool TextPair::share_a_fact() const {
  return std::ranges::any_of(before.facts, [&](const Fact& fact) {
    return fact.kind != Fact::Kind::comparison && after.mentions(fact) && is_own(fact);
  });
}

bool TextPair::run_shows(const Fact& fact) const {
  // An argument is no evidence for itself.
  return context.calls.looked_up.holds(fact) ||
         (!context.is_argument() &&
          (context.calls.written.holds(fact) || context.calls.receipts.holds(fact)));
}

bool TextPair::run_shows_both(const Fact& old, const Fact& now) const {
  // The calls show the number, and so one unit for it at most.
  return old.value != now.value && run_shows(now) && run_shows(old);
}

bool TextPair::is_ordinary_word(const Fact& old) const {
  const auto is_in_title_case = [](const Reading& reading) {
    for (size_t i = 0; i < reading.tokens.size(); ++i) {
      if (reading.tokens[i].kind == Token::Kind::word && !reading.stems[i].empty() &&
          !reading.tokens[i].is_capitalised)
        return false;
    }
    return true;
  };
  return old.kind == Fact::Kind::name && context.purpose == Purpose::remark && is_in_title_case(before) &&
         is_own(old) && !run_shows(old) && !lexicon().preposition.contains(before.word_near(old.token, -1)) &&
         before.word_near(old.token, -1) != "with";
}

bool TextPair::writes_speak_of(const std::string& stem) const {
  const Fact word{.kind = Fact::Kind::name, .value = stem};
  return context.calls.write_names.contains(stem) || context.calls.written.holds(word) ||
         context.calls.receipts.holds(word);
}

std::string TextPair::lost(const Fact& old) const {
  return fmt::format("{} is no longer given", before.quote(old));
}

std::string TextPair::replaced(const Fact& old, const Fact& now) const {
  const std::string from = before.quote(old);
  const std::string to = after.quote(now);
  return from == to ? fmt::format("a negation of '{}' came or went", from)
                    : fmt::format("{} was replaced by {}", from, to);
}

size_t count_shared(const Terms& left, const Terms& right) {
  return static_cast<size_t>(
      std::ranges::count_if(left, [&](const std::string& term) { return right.contains(term); }));
}

}  // namespace trodden::compare
