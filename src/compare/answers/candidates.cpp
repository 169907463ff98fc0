#include "compare/answers/candidates.hpp"

#include <algorithm>

#include "compare/answers/reading/lexicon.hpp"
#include "trodden/support/regex.hpp"

namespace trodden::compare {
namespace {

bool can_answer(Asked asked, const Fact& fact) {
  const bool is_date = fact.kind == Fact::Kind::date || fact.sort == "year";
  switch (asked) {
    case Asked::time: return is_date && fact.sort != "period";
    case Asked::quantity: return fact.kind == Fact::Kind::number && !is_date;
    case Asked::name: return fact.kind == Fact::Kind::name || fact.sort == "address";
    case Asked::explanation: return false;
    case Asked::nothing:
    case Asked::thing: break;
  }
  return !is_date && fact.kind != Fact::Kind::outcome && fact.kind != Fact::Kind::comparison;
}

bool modifies_next_word(const TextPair& texts, const Reading& reading, const Fact& last, Asked asked) {
  const Token& token = reading.tokens[last.token];
  if (token.is_aside) return true;
  const std::string_view next = reading.word_near(last.token, 1);
  if (next.empty()) return false;
  // "Two files" tells how many were found, and not which.
  if (last.kind != Fact::Kind::name)
    return asked != Asked::quantity && last.sort == "number" && !reading.stems[last.token + 1].empty();
  // Asked "Which musical?", "the Broadway musical" has not answered yet.
  const bool is_before_given_noun = !last.continues_name && !reading.tokens[last.token + 1].is_capitalised &&
                                    !token.opens_sentence && !next.ends_with("ed") &&
                                    texts.question.content.contains(reading.stems[last.token + 1]);
  if (is_before_given_noun) return true;
  const bool is_adjective =
      std::ranges::any_of(std::initializer_list<std::string_view>{"an", "ish", "ese", "ch", "ic"},
                          [&](std::string_view ending) { return token.text.ends_with(ending); });
  return next == "s" ||
         (is_adjective && !last.continues_name && !reading.stems[last.token + 1].empty() &&
          !next.ends_with("ed") && (!next.ends_with('s') || reading.tokens[last.token + 1].is_joined));
}

/// The word that stands so many words before the candidate's name, passing over its article.
std::string_view word_before(const Reading& reading, const Candidate& candidate, int words = 1) {
  const Fact* first = candidate.facts.front();
  while (first->continues_name) --first;
  const std::string_view word = reading.word_near(first->token, -1);
  return reading.word_near(first->token, -words - (word == "the" || word == "a" || word == "an" ? 1 : 0));
}

/// "The Eye, also known as the Wheel" names the subject again.
bool is_alias(const Reading& reading, const Candidate& candidate) {
  const std::string_view adverb = word_before(reading, candidate, 3);
  return word_before(reading, candidate, 2) == "known" &&
         (adverb == "also" || adverb == "now" || adverb == "formerly");
}

}  // namespace

Asked asked_in(std::string_view request) {
  static const Regex question(
      R"((?i)(?:^|[.!?:\n"]\s*)(?:(?:and|so|in|on|at|of|to|for|from|by|with|during|please) )*\K(?=wh(?:o|om|ose|at|ich|ere|y)\b|when (?!(?:the|an?|i|you|we|it)\b)|when\?|how\b))"
      R"(|\b(?:tell me|know|find out|let me know) \K(?=wh(?:o|at|ich|en|ere|y)\b|how\b))");
  static const Regex later_question(
      R"((?i)\b(?=(?:wh(?:o|om|ose|at|ich|ere)|how (?:many|much|long))\b[^.!?]*\?))");
  static const Regex favour(R"((?i)(?:^|[.!?]\s+)(?:can|could|would|will) you\b)");
  static const Regex look_up(
      R"((?i)(?:^|[.!?]\s+|please |you )(?:name|list|recommend)\b|\b(?:show|give|get|tell) me\b)");
  constexpr size_t longest_request = 2000;
  const std::string_view text = request.substr(request.size() - std::min(request.size(), longest_request));
  auto found = question.find(text);
  if (!found && !favour.found_in(text)) found = later_question.find(text);
  static const Regex account(R"((?i)\b(?:explain|describe|summari[sz]e)\b)");
  if (!found && account.found_in(text) && !look_up.found_in(text)) return Asked::explanation;
  if (!found) return look_up.found_in(text) ? Asked::thing : Asked::nothing;

  std::vector<std::string> words;
  for (Token& token : tokens_of(text.substr(found->end, 60))) {
    if (words.empty() || !lexicon().stop.contains(token.text) || token.text == "much")
      words.push_back(std::move(token.text));
  }
  words.resize(2);
  const bool is_about_time = lexicon().time_noun.contains(words[1]);
  if (words[0] == "how")
    return lexicon().quantity_noun.contains(words[1]) ? Asked::quantity : Asked::explanation;
  if (words[0] == "why") return Asked::explanation;
  if (words[0] == "when" || (is_about_time && (words[0] == "what" || words[0] == "which")))
    return Asked::time;
  if (words[0] != "what" && words[0] != "which") return Asked::name;
  return lexicon().quantity_noun.contains(words[1]) ? Asked::quantity : Asked::thing;
}

bool Candidate::is_given_in(const Reading& reading) const {
  constexpr size_t shortest_inflected_name = 7;
  const auto is_given = [&](const Fact* fact) {
    return reading.mentions(*fact) ||
           (fact->kind == Fact::Kind::name && fact->value.size() >= shortest_inflected_name &&
            reading.content.contains(stem_of(fact->value)));
  };
  return is_given(facts.back()) || std::ranges::count_if(facts, is_given) * 2 > std::ssize(facts);
}

Candidates leading_candidates(const TextPair& texts, const Reading& reading, Asked asked) {
  Candidates found;
  std::optional<size_t> sentence;
  for (auto fact = reading.facts.begin(); fact != reading.facts.end();) {
    if (sentence && reading.tokens[fact->token].sentence > *sentence) break;
    const Fact& first = *fact;
    Candidate candidate;
    do {
      if (can_answer(asked, *fact) && texts.is_own(*fact)) candidate.facts.push_back(&*fact);
    } while (++fact != reading.facts.end() && fact->continues_name);
    if (candidate.facts.empty()) continue;
    // "Andrew Lloyd Webber" only spells out the "Lloyd Webber" of the question, as "Davis Cup Finals" does
    // "Davis Cup".
    const Fact& last = *(fact - 1);
    const auto is_given_name = [&](const Fact& word) {
      return std::ranges::any_of(texts.question.facts,
                                 [&](const Fact& given) { return given.value == word.value; });
    };
    const bool extends_given_name = (&candidate.head() != &last && !texts.is_own(*(fact - 2))) ||
                                    (candidate.facts.front() != &first && is_given_name(first));
    candidate.is_modifier =
        extends_given_name || is_alias(reading, candidate) || modifies_next_word(texts, reading, last, asked);
    candidate.is_complement = lexicon().copula.contains(word_before(reading, candidate));
    if (!candidate.is_modifier) sentence = reading.tokens[last.token].sentence;
    found.push_back(std::move(candidate));
  }
  if (sentence) std::erase_if(found, [](const Candidate& candidate) { return candidate.is_modifier; });
  // In "The largest state of the US is Alaska", what comes before the verb only restates the question.
  const auto complement = std::ranges::find_if(found, &Candidate::is_complement);
  if (complement != found.end() && lexicon().preposition.contains(word_before(reading, found.front())))
    found.erase(found.begin(), complement);
  return found;
}

}  // namespace trodden::compare
