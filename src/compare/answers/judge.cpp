// The `facts` judge: whether two replies to one question differ in more than wording.

#include "compare/answers/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "compare/answers/claims.hpp"
#include "compare/answers/lexicon.hpp"
#include "compare/answers/reading.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"
#include "trodden/values/prose.hpp"
#include "trodden/values/words.hpp"

namespace trodden::compare {
namespace {

constexpr size_t longest_label = 3;
/// In a longer answer, one detail may go and another come without either being the point.
constexpr size_t longest_short_answer = 60;
constexpr double least_shared_content = 0.15;
constexpr double least_shared_wording = 0.25;
/// A question is only looked up in. Its start is enough, and keeps the cost of a judgement bounded.
constexpr size_t longest_question = 20000;

using Reason = std::optional<std::string>;

struct Answers {
  const Reading& before;
  const Reading& after;
  const Reading& question;

  std::string replaced(const Fact& old, const Fact& now) const {
    const std::string from = before.quote(old);
    const std::string to = after.quote(now);
    return from == to ? fmt::format("a negation of '{}' came or went", from)
                      : fmt::format("{} was replaced by {}", from, to);
  }

  bool is_from_question(const Fact& fact) const {
    return fact.kind != Fact::Kind::outcome && question.mentions(fact);
  }
};

bool is_label(std::string_view text, const Reading& reading) {
  text = trim(text);
  const auto ends_with = [&](std::string_view mark) { return text.ends_with(mark); };
  const std::initializer_list<std::string_view> marks{".", "!", "?", "。", "！", "？"};
  return reading.tokens.size() <= longest_label && std::ranges::count(text, ' ') < 3 &&
         std::ranges::none_of(marks, ends_with);
}

std::optional<bool> yes_or_no(const Reading& reading) {
  // It may follow a word such as "Answer:" or "Unfortunately,".
  for (size_t i = 0; i < std::min<size_t>(reading.tokens.size(), 4); ++i) {
    const Token& token = reading.tokens[i];
    const bool ends_clause = i + 1 == reading.tokens.size() || reading.tokens[i + 1].clause != token.clause;
    if (lexicon().yes.contains(token.text) && (ends_clause || i == 0)) return true;
    if (lexicon().no.contains(token.text) && ends_clause) return false;
  }
  return std::nullopt;
}

bool is_figure(const Fact* fact) { return fact->kind == Fact::Kind::number || fact->kind == Fact::Kind::id; }

/// The facts of one sort that only one side has.
struct Turnover {
  std::vector<const Fact*> dropped;
  std::vector<const Fact*> added;
  bool keeps_one = false;  ///< Both sides have one that is not from the question.
};

std::map<std::string_view, Turnover> turnover_by_sort(const Answers& answers) {
  std::map<std::string_view, Turnover> sorts;
  for (const Fact& fact : answers.before.facts) {
    if (!answers.after.mentions(fact)) {
      sorts[fact.sort].dropped.push_back(&fact);
    } else if (!answers.is_from_question(fact)) {
      sorts[fact.sort].keeps_one = true;
    }
  }
  for (const Fact& fact : answers.after.facts) {
    if (!answers.before.mentions(fact)) sorts[fact.sort].added.push_back(&fact);
  }
  return sorts;
}

/// A fact gave way to another between the same neighbours.
Reason replaced_in_place(const Answers& answers, const std::vector<const Fact*>& dropped,
                         const std::vector<const Fact*>& added) {
  const auto places_of = [&](const Fact& fact) {
    std::vector<std::string> places;
    if (fact.sort == "name" && answers.is_from_question(fact)) return places;
    if (!fact.previous.empty()) places.push_back("after " + fact.previous);
    if (!fact.next.empty()) places.push_back("before " + fact.next);
    return places;
  };
  std::unordered_map<std::string, const Fact*> vacated;
  for (const Fact* fact : dropped) {
    for (std::string& place : places_of(*fact)) vacated.emplace(std::move(place), fact);
  }
  for (const Fact* fact : added) {
    for (const std::string& place : places_of(*fact)) {
      if (const auto old = vacated.find(place); old != vacated.end())
        return answers.replaced(*old->second, *fact);
    }
  }
  return std::nullopt;
}

const Fact* first_own(const Answers& answers, const std::vector<const Fact*>& facts) {
  const auto found = std::ranges::find_if(facts, [&](const Fact* fact) {
    return fact->kind != Fact::Kind::comparison && !answers.is_from_question(*fact);
  });
  return found == facts.end() ? nullptr : *found;
}

/// The first fact of that sort that the answer did not take from the question.
const Fact* leading(const Answers& answers, const Reading& reading, std::string_view sort) {
  const auto found = std::ranges::find_if(
      reading.facts, [&](const Fact& fact) { return fact.sort == sort && !answers.is_from_question(fact); });
  return found == reading.facts.end() ? nullptr : &*found;
}

Reason replaced_fact(const Answers& answers) {
  const bool is_short =
      std::max(answers.before.tokens.size(), answers.after.tokens.size()) <= longest_short_answer;
  Turnover figures;
  for (const auto& [sort, turnover] : turnover_by_sort(answers)) {
    std::ranges::copy_if(turnover.dropped, std::back_inserter(figures.dropped), is_figure);
    std::ranges::copy_if(turnover.added, std::back_inserter(figures.added), is_figure);
    if (Reason reason = replaced_in_place(answers, turnover.dropped, turnover.added)) return reason;
    const Fact* old = first_own(answers, turnover.dropped);
    const Fact* now = first_own(answers, turnover.added);
    if (old == nullptr || now == nullptr) continue;
    const bool both_lead =
        old == leading(answers, answers.before, sort) && now == leading(answers, answers.after, sort);
    const bool is_the_point = is_short ? both_lead || sort != "name" : both_lead && !turnover.keeps_one;
    if (is_the_point) return answers.replaced(*old, *now);
  }
  return replaced_in_place(answers, figures.dropped, figures.added);
}

/// A text as its words, with each whole name or figure as one slot.
struct Slot {
  std::string text;
  const Fact* fact = nullptr;
};

std::vector<Slot> frame_of(const Reading& reading) {
  std::vector<Slot> slots;
  auto fact = reading.facts.begin();
  for (size_t i = 0; i < reading.tokens.size(); ++i) {
    while (fact != reading.facts.end() && fact->token < i) ++fact;
    const Fact* here = fact != reading.facts.end() && fact->token == i ? &*fact : nullptr;
    if (here != nullptr && !here->initials.empty() && !slots.empty() && slots.back().fact != nullptr &&
        slots.back().fact->initials == here->initials) {
      slots.back().text += " " + here->value;
    } else {
      slots.push_back({here != nullptr ? here->value : reading.tokens[i].text, here});
    }
  }
  return slots;
}

/// A name and its short form, or two spellings that begin and end alike. A new word in a name is found
/// elsewhere, unless the question had it.
bool is_one_name(const Slot& a, const Slot& b) {
  if (a.fact->sort != "name") return false;
  const bool ends_alike = split(a.text, ' ').back() == split(b.text, ' ').back();
  return contains(a.text, b.text) || contains(b.text, a.text) || a.fact->initials == b.text ||
         b.fact->initials == a.text || (ends_alike && a.fact->value == b.fact->value);
}

/// In two texts that are otherwise word for word the same, one fact is another, or two changed places.
/// That holds even where each is still mentioned somewhere, or came from the question.
Reason changed_slot(const Answers& answers) {
  const std::vector<Slot> old = frame_of(answers.before);
  const std::vector<Slot> now = frame_of(answers.after);
  if (old.size() != now.size()) return std::nullopt;
  std::vector<size_t> differing;
  for (size_t i = 0; i < old.size(); ++i) {
    if (old[i].text == now[i].text) continue;
    if (old[i].fact == nullptr || now[i].fact == nullptr) return std::nullopt;
    const bool are_figures = is_figure(old[i].fact) && is_figure(now[i].fact);
    if (old[i].fact->sort != now[i].fact->sort && !are_figures) return std::nullopt;
    differing.push_back(i);
  }
  if (differing.empty() || differing.size() > 2) return std::nullopt;
  const Slot& first = old[differing.front()];
  const Slot& second = now[differing.front()];
  if (differing.size() == 1) {
    return is_one_name(first, second) ? std::nullopt : Reason(answers.replaced(*first.fact, *second.fact));
  }
  const bool swapped = first.text == now[differing.back()].text && second.text == old[differing.back()].text;
  const bool is_list = std::all_of(&first, &old[differing.back()], [&](const Slot& slot) {
    return (slot.fact != nullptr && slot.fact->kind == first.fact->kind) || slot.text == "or" ||
           slot.text == "the" || lexicon().conjunction.contains(slot.text);
  });
  if (!swapped || is_list) return std::nullopt;
  return fmt::format("{} and {} changed places", answers.before.quote(*first.fact),
                     answers.after.quote(*second.fact));
}

Reason reversed_direction(const Answers& answers) {
  const auto old = directions_in(answers.before);
  const auto now = directions_in(answers.after);
  for (const auto& [from, to] : old) {
    if (!now.contains({from, to}) && now.contains({to, from}) && !old.contains({to, from}))
      return fmt::format("{} and {} changed places", from, to);
  }
  return std::nullopt;
}

bool negates_claim_of(const Reading& negative, const Reading& positive) {
  const auto is_only_claimed = [&](const std::string& stem) {
    return positive.in_positive.contains(stem) && !positive.in_negative.contains(stem) &&
           !negative.in_positive.contains(stem);
  };
  const auto is_claimed_whole = [&](const std::string& clause) {
    return positive.positive_clauses.contains(clause) && !positive.negated_clauses.contains(clause) &&
           !negative.positive_clauses.contains(clause);
  };
  return std::ranges::any_of(negative.negated, is_only_claimed) ||
         std::ranges::any_of(negative.negated_clauses, is_claimed_whole);
}

/// Whether the two have a fact in common that is not from the question.
bool share_a_fact(const Answers& answers) {
  return std::ranges::any_of(answers.before.facts, [&](const Fact& fact) {
    return fact.kind != Fact::Kind::comparison && answers.after.mentions(fact) &&
           !answers.is_from_question(fact);
  });
}

Terms without_terms(Terms terms, const Terms& unwanted) {
  std::erase_if(terms, [&](const std::string& term) { return unwanted.contains(term); });
  return terms;
}

double count_shared(const Terms& left, const Terms& right) {
  return static_cast<double>(
      std::ranges::count_if(left, [&](const std::string& term) { return right.contains(term); }));
}

/// The answer was a figure, and now offers a fact of another kind, in other words.
Reason replaced_substance(const Answers& answers) {
  const Fact* figure = nullptr;
  for (const Fact& fact : answers.before.facts) {
    if (!is_figure(&fact) || answers.is_from_question(fact)) continue;
    if (answers.after.mentions(fact)) return std::nullopt;
    if (figure == nullptr) figure = &fact;
  }
  const auto offered = std::ranges::find_if(answers.after.facts, [&](const Fact& fact) {
    return (fact.kind == Fact::Kind::name || is_figure(&fact)) && !answers.before.mentions(fact) &&
           !answers.is_from_question(fact);
  });
  if (figure == nullptr || offered == answers.after.facts.end()) return std::nullopt;
  const Terms old = without_terms(answers.before.content, answers.question.content);
  const Terms now = without_terms(answers.after.content, answers.question.content);
  const double shared = count_shared(old, now);
  const double all = static_cast<double>(old.size() + now.size()) - shared;
  return shared < least_shared_wording * all ? Reason(answers.replaced(*figure, *offered)) : std::nullopt;
}

bool share_almost_nothing(const Answers& answers) {
  Terms given_names;
  for (const Fact& fact : answers.question.facts) {
    if (fact.kind == Fact::Kind::name) given_names.insert(stem_of(fact.value));
  }
  Terms old = without_terms(answers.before.content, given_names);
  Terms now = without_terms(answers.after.content, given_names);
  if (old.empty() || now.empty()) {
    old = answers.before.mentioned;
    now = answers.after.mentioned;
  }
  const double shared = count_shared(old, now);
  return shared == 0 || shared < least_shared_content * static_cast<double>(std::min(old.size(), now.size()));
}

/// "I can't refund that" for "That is not refundable" is no new refusal, nor is a caveat beside the same
/// facts.
bool turned_to_refusal(std::string_view from, const Reading& from_reading, std::string_view to,
                       bool shares_fact) {
  const Refusal refusal = refusal_opening(to);
  if (refusal == Refusal::none || mentions_refusal(from)) return false;
  const bool was_positive = from_reading.in_negative.empty();
  return refusal == Refusal::outright ? !shares_fact || was_positive : !shares_fact && was_positive;
}

Judgement judge_facts(const std::string& before, const std::string& after, const std::string& question) {
  if (trim(before).empty() || trim(before) == trim(after)) return {};
  if (const auto query = values::sql_words(before); !query.empty()) {
    if (const auto other = values::sql_words(after); !other.empty())
      return query == other ? Judgement() : Judgement{true, "the SQL is not the same"};
  }
  const Reading old(before);
  const Reading now(after);
  const Reading asked(std::string_view(question).substr(0, longest_question));
  const Answers answers{old, now, asked};
  if (is_label(before, old) && is_label(after, now)) {
    return {true, fmt::format("{} was replaced by {}", abbreviated(trim(before), 80),
                              abbreviated(trim(after), 80))};
  }
  const std::optional<bool> said = yes_or_no(old);
  const std::optional<bool> says = yes_or_no(now);
  if (said && says && *said != *says) return {true, *said ? "yes became no" : "no became yes"};

  const bool shares_fact = share_a_fact(answers);
  if (turned_to_refusal(before, old, after, shares_fact)) return {true, "it is now a refusal"};
  if (turned_to_refusal(after, now, before, shares_fact)) return {true, "it is no longer a refusal"};
  if (Reason reason = replaced_fact(answers)) return {true, std::move(*reason)};
  if (Reason reason = changed_slot(answers)) return {true, std::move(*reason)};
  if (Reason reason = reversed_direction(answers)) return {true, std::move(*reason)};
  if (Reason reason = replaced_substance(answers)) return {true, std::move(*reason)};
  if (negates_claim_of(now, old)) return {true, "it now denies what it stated"};
  if (negates_claim_of(old, now)) return {true, "it now states what it denied"};
  const bool agree = shares_fact || (said && says) || (mentions_refusal(before) && mentions_refusal(after));
  if (!agree && share_almost_nothing(answers)) return {true, "the two share almost nothing"};
  return {};
}

}  // namespace

std::string dropped_constant(const std::vector<std::string>& recorded, const std::string& after) {
  const Reading now(after);
  const Reading first(recorded.front());
  std::vector<const Fact*> gone;
  for (const Fact& fact : first.facts) {
    const bool counts =
        fact.kind == Fact::Kind::number || fact.kind == Fact::Kind::id || fact.kind == Fact::Kind::url;
    if (counts && !now.mentions(fact)) gone.push_back(&fact);
  }
  for (size_t i = 1; i < recorded.size() && !gone.empty(); ++i) {
    const Reading other(recorded[i]);
    std::erase_if(gone, [&](const Fact* fact) { return !other.mentions(*fact); });
  }
  return gone.empty() ? "" : first.quote(*gone.front());
}

Judgement judge_texts(const std::string& before, const std::string& after, const std::string& question,
                      const Criteria& criteria) {
  using JudgeKind = project::Judge::Kind;
  const JudgeKind judge = criteria.rules.judge.kind;
  if (judge == JudgeKind::ignore || before == after) return {};
  if (trim(after).empty() && !trim(before).empty()) return {true, "it is now empty"};
  if (judge == JudgeKind::facts) return judge_facts(before, after, question);
  if (judge == JudgeKind::exact || criteria.judge == nullptr) return {.differs = true};
  OutsideJudge::Decision decision = criteria.judge->decide(question, before, after);
  return {!decision.same, std::move(decision.reason)};
}

}  // namespace trodden::compare
