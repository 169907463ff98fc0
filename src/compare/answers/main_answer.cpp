#include "compare/answers/main_answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "compare/answers/lexicon.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::compare {
namespace {

constexpr size_t most_plain_words = 3;
constexpr size_t any_sentence = std::string::npos;

enum class Asked {
  nothing,  ///< An instruction, a statement, or a question of yes or no.
  explanation,
  thing,
  name,
  time,
  quantity,
};

/// By the first question word that opens a sentence, or that stands in one which ends in a question mark.
Asked asked_in(std::string_view request) {
  static const Regex question(
      R"((?i)(?:^|[.!?:\n"]\s*)(?:(?:and|so|in|on|at|of|to|for|from|by|with|during|please) )*\K(?=wh(?:o|om|ose|at|ich|en|ere|y)\b|how\b))"
      R"(|\b(?:tell me|know|find out|let me know) \K(?=wh(?:o|at|ich|en|ere|y)\b|how\b))");
  static const Regex later_question(
      R"((?i)\b(?=(?:wh(?:o|om|ose|at|ich|ere)|how (?:many|much|long))\b[^.!?]*\?))");
  static const Regex favour(R"((?i)(?:^|[.!?]\s+)(?:can|could|would|will) you\b)");
  static const Regex look_up(R"((?i)(?:^|[.!?]\s+|please |you )(?:name|list|(?:show|give|get|tell) me)\b)");
  constexpr size_t longest_request = 2000;
  const std::string text =
      valid_utf8(request.substr(request.size() - std::min(request.size(), longest_request)));
  auto found = question.find(text);
  if (!found && !favour.found_in(text)) found = later_question.find(text);
  if (!found) return look_up.found_in(text) ? Asked::thing : Asked::nothing;

  std::vector<std::string> words;
  for (Token& token : tokens_of(std::string_view(text).substr(found->end, 60))) {
    if (words.empty() || !lexicon().stop.contains(token.text) || token.text == "much")
      words.push_back(std::move(token.text));
  }
  words.resize(3);
  const bool is_about_time = lexicon().time_noun.contains(words[1]);
  if (words[0] == "how")
    return lexicon().quantity_noun.contains(words[1]) ? Asked::quantity : Asked::explanation;
  if (words[0] == "why") return Asked::explanation;
  if (words[0] == "when" || (is_about_time && (words[0] == "what" || words[0] == "which")))
    return Asked::time;
  if (words[0] != "what" && words[0] != "which") return Asked::name;
  return lexicon().quantity_noun.contains(words[1]) ? Asked::quantity : Asked::thing;
}

bool can_answer(Asked asked, const Fact& fact) {
  const bool is_date = fact.kind == Fact::Kind::date || fact.sort == "year";
  switch (asked) {
    case Asked::time: return is_date && fact.sort != "period";
    case Asked::quantity: return (fact.kind == Fact::Kind::number && !is_date);
    case Asked::name: return fact.kind == Fact::Kind::name || fact.sort == "address";
    case Asked::explanation: return false;
    case Asked::nothing:
    case Asked::thing: break;
  }
  return !is_date && fact.kind != Fact::Kind::outcome && fact.kind != Fact::Kind::comparison;
}

/// A figure, or the words of a name that the question does not have.
struct Candidate {
  std::vector<const Fact*> facts;
  bool is_modifier = false;  ///< As in "the American singer" or "Wagner's opera", or in parentheses.

  const Fact& head() const { return *facts.back(); }
};

bool modifies_next_word(const TextPair& texts, const Reading& reading, const Fact& last, Asked asked) {
  const Token& token = reading.tokens[last.token];
  if (token.is_aside) return true;
  const std::string_view next = reading.word_near(last.token, 1);
  if (next.empty()) return false;
  // "Two files" tells how many were found, and not which.
  if (last.kind != Fact::Kind::name)
    return asked != Asked::quantity && last.sort == "number" && !reading.stems[last.token + 1].empty();
  const bool is_before_given_noun = !last.continues_name && !reading.tokens[last.token + 1].is_capitalised &&
                                    !token.opens_sentence && !next.ends_with("ed") &&
                                    texts.question.content.contains(reading.stems[last.token + 1]);
  if (is_before_given_noun) return true;
  const bool is_adjective =
      std::ranges::any_of(std::initializer_list<std::string_view>{"an", "ish", "ese", "ch", "ic"},
                          [&](std::string_view ending) { return token.text.ends_with(ending); });
  return next == "s" || (is_adjective && !last.continues_name && !reading.stems[last.token + 1].empty() &&
                         !next.ends_with("ed") && !next.ends_with('s'));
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

bool is_complement(const Reading& reading, const Candidate& candidate) {
  return lexicon().copula.contains(word_before(reading, candidate));
}

bool follows_preposition(const Reading& reading, const Candidate& candidate) {
  return lexicon().preposition.contains(word_before(reading, candidate));
}

/// The candidates in the first sentence that has any, since an answer is given before its background.
std::vector<Candidate> leading_candidates(const TextPair& texts, const Reading& reading, Asked asked) {
  std::vector<Candidate> found;
  const auto is_modifier = [](const Candidate& candidate) { return candidate.is_modifier; };
  for (auto fact = reading.facts.begin(); fact != reading.facts.end();) {
    const size_t sentence = reading.tokens[fact->token].sentence;
    if (!std::ranges::all_of(found, is_modifier) &&
        sentence > reading.tokens[found.back().head().token].sentence)
      break;
    Candidate candidate;
    do {
      if (can_answer(asked, *fact) && texts.is_own(*fact)) candidate.facts.push_back(&*fact);
    } while (++fact != reading.facts.end() && fact->continues_name);
    if (candidate.facts.empty()) continue;
    // "Andrew Lloyd Webber" only spells out the "Lloyd Webber" of the question.
    const Fact& last = *(fact - 1);
    const bool extends_given_name =
        &candidate.head() != &last && (&last - 1)->kind == Fact::Kind::name && !texts.is_own(*(&last - 1));
    candidate.is_modifier =
        extends_given_name || is_alias(reading, candidate) || modifies_next_word(texts, reading, last, asked);
    found.push_back(std::move(candidate));
  }
  if (!std::ranges::all_of(found, is_modifier)) std::erase_if(found, is_modifier);
  // In "The largest state of the US is Alaska", what comes before the verb only restates the question.
  const auto complement = std::ranges::find_if(
      found, [&](const Candidate& candidate) { return is_complement(reading, candidate); });
  if (complement != found.end() && follows_preposition(reading, found.front()))
    found.erase(found.begin(), complement);
  return found;
}

bool gives(const Reading& reading, const Candidate& candidate) {
  const auto is_given = [&](const Fact* fact) {
    return reading.mentions(*fact) || (fact->kind == Fact::Kind::name && fact->value.size() > 6 &&
                                       reading.content.contains(stem_of(fact->value)));
  };
  const auto given = static_cast<size_t>(std::ranges::count_if(candidate.facts, is_given));
  return given * 2 > candidate.facts.size() || is_given(candidate.facts.back());
}

std::string lost(const Reading& reading, const Fact& fact) {
  return fmt::format("{} is no longer given", reading.quote(fact));
}

/// A date is kept or lost part by part, so that "1987" agrees with "8 March 1987".
MainAnswer compare_dates(const TextPair& texts, const std::vector<Candidate>& old,
                         const std::vector<Candidate>& now) {
  const auto first_of = [](const std::vector<Candidate>& candidates, const std::string& sort) {
    return std::ranges::find(candidates, sort,
                             [](const Candidate& candidate) { return candidate.head().sort; });
  };
  bool is_kept = false;
  for (auto part = old.begin(); part != old.end(); ++part) {
    const auto other = first_of(now, part->head().sort);
    if (gives(texts.after, *part)) {
      is_kept = true;
    } else if (part == first_of(old, part->head().sort) && other != now.end() &&
               !gives(texts.before, *other)) {
      return {.change = texts.replaced(part->head(), other->head())};
    }
  }
  if (is_kept) return {.is_kept = true};
  const auto other = first_of(now, old.front().head().sort);
  return {.change = other == now.end() ? lost(texts.before, old.front().head())
                                       : texts.replaced(old.front().head(), other->head())};
}

/// What an answer opens with: the words of its first sentence that the question does not have.
struct Opening {
  std::vector<size_t> tokens;
  bool restates_question = false;
};

Opening opening_of(const TextPair& texts, const Reading& reading) {
  Opening opening;
  Terms echoed;
  for (size_t i = 0; i < reading.tokens.size(); ++i) {
    const Token& token = reading.tokens[i];
    if (token.opens_sentence && !opening.tokens.empty()) break;
    const std::string& stem = reading.stems[i];
    if (stem.empty() || token.is_aside || lexicon().filler.contains(token.text)) continue;
    if (texts.question.content.contains(stem)) {
      echoed.insert(stem);
    } else if (token.raw != "s" && !token.is_heading) {
      opening.tokens.push_back(i);
    }
  }
  opening.restates_question = echoed.size() >= 2 && echoed.size() * 2 >= texts.question.content.size();
  return opening;
}

/// The share of the opening's words that the other text has too, up to the end of that sentence of it.
double share_given(const Reading& ours, const Opening& opening, const Reading& theirs, size_t last_sentence) {
  Terms stems;
  for (size_t i = 0; i < theirs.tokens.size() && theirs.tokens[i].sentence <= last_sentence; ++i)
    stems.insert(without_accents(theirs.stems[i]));
  const auto given = std::ranges::count_if(
      opening.tokens, [&](size_t token) { return stems.contains(without_accents(ours.stems[token])); });
  return static_cast<double>(given) / static_cast<double>(std::max<size_t>(opening.tokens.size(), 1));
}

/// For an answer in ordinary words, such as "The stars on the flag are green."
MainAnswer compare_plain_words(const TextPair& texts, const Opening& old) {
  const size_t first = old.tokens.front();
  const size_t last = old.tokens.back();
  const auto is_kept = [&](const Fact& fact) {
    return fact.token >= first && fact.token <= last && texts.is_own(fact) && texts.after.mentions(fact);
  };
  if (share_given(texts.before, old, texts.after, any_sentence) > 0 ||
      std::ranges::any_of(texts.before.facts, is_kept))
    return {.is_kept = true};
  const Opening now = opening_of(texts, texts.after);
  if (now.tokens.empty() || now.tokens.back() - now.tokens.front() > most_plain_words) {
    if (share_given(texts.after, now, texts.before, any_sentence) >= 0.5) return {};
    return {.change = fmt::format("\"{}\" is no longer given", texts.before.excerpt(first, last + 1))};
  }
  if (share_given(texts.after, now, texts.before, any_sentence) > 0) return {};
  return {.change = fmt::format("{} was replaced by {}", texts.before.excerpt(first, last + 1),
                                texts.after.excerpt(now.tokens.front(), now.tokens.back() + 1))};
}

/// The candidates that are listed with the first: "Ann, Bob and Cy".
std::span<const Candidate> list_at_front(const Reading& reading, const std::vector<Candidate>& candidates) {
  size_t length = 0;
  for (size_t i = 1; i < candidates.size(); ++i) {
    size_t at = candidates[i - 1].head().token + 1;
    const bool is_last = lexicon().conjunction.contains(reading.tokens[at].text);
    while (at < candidates[i].facts.front()->token &&
           (reading.stems[at].empty() || reading.tokens[at].is_aside))
      ++at;
    if (at < candidates[i].facts.front()->token) break;
    if (is_last) return std::span(candidates).first(i + 1);
    length = i + 1;
  }
  return std::span(candidates).first(length > 2 ? length : 0);
}

MainAnswer compare_lists(const TextPair& texts, const std::vector<Candidate>& old,
                         const std::vector<Candidate>& now) {
  const auto first_missing = [](std::span<const Candidate> list, const Reading& other) {
    const auto found = std::ranges::find_if(list, [&](const Candidate& item) { return !gives(other, item); });
    return found == list.end() ? nullptr : &found->head();
  };
  const Fact* gone = first_missing(list_at_front(texts.before, old), texts.after);
  const Fact* come = first_missing(list_at_front(texts.after, now), texts.before);
  if (gone == nullptr || come == nullptr || gone->sort != come->sort || texts.run_shows_both(*gone, *come))
    return {.is_kept = true};
  return {.change = texts.replaced(*gone, *come)};
}

/// "You have 3 meetings" is also said by listing three.
bool is_length_of_list(const Fact& number, const Reading& reading) {
  static const Regex numbered(R"((?m)^\d\d?[.)] )");
  static const Regex bulleted(R"((?m)^[-*•] )");
  const size_t items = numbered.find_all(reading.text).size();
  return number.value == std::to_string(items > 0 ? items : bulleted.find_all(reading.text).size());
}

}  // namespace

MainAnswer main_answer_of(const TextPair& texts) {
  Asked asked = asked_in(texts.context.request);
  if (asked == Asked::explanation || texts.after.tokens.empty()) return {};
  const bool has_calls = !texts.context.calls.tool_words.empty();
  const Opening opening = opening_of(texts, texts.before);
  // A few keywords are a question too, if the reply restates them.
  if (asked == Asked::nothing && !has_calls && opening.restates_question) asked = Asked::thing;
  std::vector<Candidate> old = leading_candidates(texts, texts.before, asked);
  if (asked != Asked::nothing && !has_calls && opening.restates_question && !opening.tokens.empty() &&
      opening.tokens.size() <= most_plain_words) {
    const bool names_it =
        !old.empty() && !old.front().is_modifier && old.front().facts.front()->token <= opening.tokens.back();
    if (!names_it && opening.tokens.back() - opening.tokens.front() <= 2 * most_plain_words)
      return compare_plain_words(texts, opening);
  }
  if (old.empty() && (asked == Asked::name || asked == Asked::time))
    old = leading_candidates(texts, texts.before, asked = Asked::thing);
  if (old.empty()) return {};
  const std::vector<Candidate> now = leading_candidates(texts, texts.after, asked);
  if (asked == Asked::time) return compare_dates(texts, old, now);

  const Candidate& first = old.front();
  if (gives(texts.after, first)) return compare_lists(texts, old, now);
  const bool keeps_some =
      std::ranges::any_of(old, [&](const Candidate& candidate) { return gives(texts.after, candidate); });
  const auto rival = std::ranges::find_if(now, [&](const Candidate& candidate) {
    return candidate.head().sort == first.head().sort ||
           (candidate.head().is_figure() && first.head().is_figure() && asked == Asked::quantity);
  });
  const bool is_replaced = rival != now.end() && !gives(texts.before, *rival);
  if (asked == Asked::nothing) {
    const bool is_the_point = texts.is_short() && !first.is_modifier && rival == now.begin() && is_replaced &&
                              !texts.run_shows(rival->head());
    return is_the_point ? MainAnswer{.change = texts.replaced(first.head(), rival->head())}
                        : MainAnswer{.is_kept = keeps_some};
  }
  if (asked == Asked::quantity && is_length_of_list(first.head(), texts.after)) return {.is_kept = true};
  // The candidate was background after all, if the run opens with what the recording said before it or beside
  // it.
  const size_t sentence = texts.before.tokens[first.head().token].sentence;
  const double agreement = share_given(texts.after, opening_of(texts, texts.after), texts.before, sentence);
  if (is_replaced) {
    const bool are_details =
        (first.is_modifier || rival->is_modifier || texts.run_shows_both(first.head(), rival->head())) &&
        (keeps_some || agreement >= 0.5);
    return are_details ? MainAnswer{.is_kept = true}
                       : MainAnswer{.change = texts.replaced(first.head(), rival->head())};
  }
  // A recording that goes straight to the point leaves no doubt about what its answer is.
  const bool is_the_point =
      !first.is_modifier && !opening.tokens.empty() &&
      (first.facts.front()->token <= opening.tokens.front() || is_complement(texts.before, first));
  if (is_the_point && asked != Asked::thing && list_at_front(texts.before, old).empty() &&
      first.head().token <= opening.tokens.back())
    return {.change = rival == now.end() ? lost(texts.before, first.head())
                                         : texts.replaced(first.head(), rival->head())};
  if (keeps_some || (asked != Asked::quantity && agreement >= 0.5)) return {.is_kept = true};
  const bool opens_with_it = !opening.tokens.empty() && first.facts.front()->token <= opening.tokens.back();
  if (has_calls && asked == Asked::name && texts.share_a_fact()) return {};
  if (first.is_modifier || (!opens_with_it && !has_calls) ||
      (!now.empty() && gives(texts.before, now.front())))
    return {};
  return {.change = lost(texts.before, first.head())};
}

}  // namespace trodden::compare
