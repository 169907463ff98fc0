#include "compare/answers/claims.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "compare/answers/lexicon.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::compare {
namespace {

/// How many words may lie between a negation and what it bears on.
constexpr size_t negation_reach = 8;
/// "No tests failed" negates the word after next as well.
constexpr size_t negation_span = 3;

/// "paid" for "unpaid".
std::optional<std::string_view> negated_by_prefix(std::string_view word) {
  if (word.starts_with("non") && word.size() > 7) return word.substr(3);
  const bool is_adjective = word.ends_with("ed") || word.ends_with("ble") || word.ends_with("ful") ||
                            word.ends_with("aid") || word.ends_with("ly") || word.ends_with("own");
  if (!word.starts_with("un") || !is_adjective || word.starts_with("uni") || word.starts_with("under"))
    return std::nullopt;
  return word.substr(2);
}

/// Such as "denied" or "failed".
bool is_negative_outcome(const Token& token) {
  const std::vector<Outcome>* outcomes = values::entry_for(lexicon().outcomes, token.text);
  return outcomes != nullptr && std::any_of(outcomes->begin(), outcomes->end(), [](const Outcome& outcome) {
           return !outcome.is_relative && outcome.sides == 2 && outcome.side == 1;
         });
}

class Clause {
 public:
  Clause(Reading& reading, size_t begin, size_t end)
      : reading_(reading), tokens_(reading.tokens), begin_(begin), end_(end), is_negated_(end - begin) {}

  void read() {
    for (size_t i = begin_; i < end_; ++i) read_negation(i);
    bool is_negative = has_negation_;
    std::string signature;
    for (size_t i = begin_; i < end_; ++i) {
      read_outcomes(i);
      is_negative = is_negative || is_negative_outcome(tokens_[i]) || negated_by_prefix(tokens_[i].text);
      if (!reading_.stems[i].empty()) signature += reading_.stems[i] + " ";
    }
    if (signature.empty()) return;
    (has_negation_ ? reading_.negated_clauses : reading_.positive_clauses).insert(signature);
    for (size_t i = begin_; i < end_; ++i)
      (is_negative ? reading_.in_negative : reading_.in_positive).insert(reading_.stems[i]);
  }

 private:
  /// The content word that the negation at `i` bears on.
  std::optional<size_t> head_of(size_t i) const {
    const auto can_be_head = [&](size_t at) {
      return !reading_.stems[at].empty() && !tokens_[at].text.ends_with("ly");
    };
    if (!lexicon().negation_after.contains(tokens_[i].text)) {
      for (size_t at = i + 1; at < std::min(end_, i + negation_reach); ++at) {
        if (can_be_head(at)) return at;
      }
    }
    for (size_t at = i; at-- > begin_ && i - at < negation_reach;) {
      if (can_be_head(at)) return at;
    }
    return std::nullopt;
  }

  void read_negation(size_t i) {
    if (const auto word = negated_by_prefix(tokens_[i].text)) {
      reading_.negated.insert(stem_of(*word));
      reading_.in_negative.insert(stem_of(*word));
    }
    const std::string_view next = reading_.word_near(i, 1);
    const bool is_out_of =
        tokens_[i].text == "out" && next == "of" && !has_any(reading_.word_near(i, -1), is_digit);
    if (!(is_negation(tokens_[i]) || is_out_of) || lexicon().idiom.contains(next)) return;
    const std::optional<size_t> head = head_of(i);
    if (!head) return;
    has_negation_ = true;
    const size_t first = *head > i ? *head : *head - std::min(*head - begin_, negation_span - 1);
    const size_t last = *head > i ? std::min(end_, *head + negation_span) : *head + 1;
    bool is_double = false;
    for (size_t at = first; at < last; ++at) {
      is_negated_[at - begin_] = true;
      is_double = is_double || is_negative_outcome(tokens_[at]);
    }
    if (!is_double) reading_.negated.insert(reading_.stems[*head]);
  }

  void read_outcomes(size_t i) {
    const std::vector<Outcome>* outcomes = values::entry_for(lexicon().outcomes, tokens_[i].text);
    if (outcomes == nullptr) return;
    const bool is_negated = is_negated_[i - begin_];
    for (const Outcome& outcome : *outcomes) {
      if (is_negated && (outcome.sides > 2 || outcome.is_relative)) continue;
      Fact fact{.kind = outcome.is_relative ? Fact::Kind::comparison : Fact::Kind::outcome,
                .sort = fmt::format("outcome {}", outcome.scale),
                .token = i};
      fact.value = fmt::format("{} {}", fact.sort, is_negated ? 1 - outcome.side : outcome.side);
      reading_.mentioned.insert(fact.value);
      if (!outcome.is_relative) reading_.content.insert(fact.value);
      reading_.facts.push_back(std::move(fact));
    }
  }

  Reading& reading_;
  const std::vector<Token>& tokens_;
  size_t begin_;
  size_t end_;
  std::vector<bool> is_negated_;
  bool has_negation_ = false;
};

constexpr size_t longest_opening = 300;
/// A shorter sentence is a greeting or an apology, and the opening goes on.
constexpr size_t shortest_opening = 40;

std::string opening_of(std::string_view text) {
  return replace_all(case_folded(text.substr(0, longest_opening)), "’", "'");
}

Refusal refusal_in(std::string_view opening) {
  static const std::string cannot =
      R"(\b(i|we)('m|'re| am| are| was| were)? (\w+ly |still |just )?)"
      R"((can't|cannot|can not|couldn't|could not|won't|will not|unable to|(not|wasn't|weren't) (able|allowed|permitted) to) )";
  static const Regex outright(
      cannot +
      R"((\w+ly |be able to )?(help|assist|answer|comply|fulfil|do (that|this)|provide|share|discuss))" +
      R"(|\bi (don't|do not) know|\bi (must|have to) (decline|refuse)|\bas an ai\b|)" +
      R"(\b(i|we) (don't|do not) have (access|(any |enough |that |the |sufficient )?information))");
  static const Regex inability(
      cannot + R"((?!wait)|something went wrong|an error (has )?occurred|try again later|)" +
      R"((context|documents?|sources?) (does|do) ?n[o']t (mention|contain|say|specify|provide|include)|)" +
      R"((not enough|insufficient|no) information|(cannot|could not) be (determined|found|answered))");

  for (const std::string_view phrase : lexicon().refusals) {
    if (contains(opening, phrase)) return Refusal::outright;
  }
  if (outright.found_in(opening)) return Refusal::outright;
  return inability.found_in(opening) ? Refusal::inability : Refusal::none;
}

}  // namespace

bool is_negation(const Token& token) {
  const bool is_prefix = token.text == "non";
  return (lexicon().negation.contains(token.text) && (!token.is_joined || is_prefix)) ||
         lexicon().negation_after.contains(token.text);
}

void read_claims(Reading& reading) {
  const std::vector<Token>& tokens = reading.tokens;
  for (size_t begin = 0, end = 0; begin < tokens.size(); begin = end) {
    while (end < tokens.size() && tokens[end].clause == tokens[begin].clause) ++end;
    const bool claims_nothing = lexicon().condition.contains(tokens[begin].text) || tokens[begin].is_asked;
    if (!claims_nothing) Clause(reading, begin, end).read();
  }
}

std::set<std::pair<std::string, std::string>> directions_in(const Reading& reading) {
  std::set<std::pair<std::string, std::string>> directions;
  std::string from;
  std::string to;
  std::string* awaited = nullptr;
  for (size_t i = 0; i < reading.tokens.size(); ++i) {
    const Token& token = reading.tokens[i];
    if (token.opens_sentence) {
      from = to = "";
      awaited = nullptr;
    }
    if (token.text == "from" || token.text == "to" || token.text == "into") {
      awaited = token.text == "from" ? &from : &to;
    } else if (awaited != nullptr && !reading.stems[i].empty()) {
      *std::exchange(awaited, nullptr) = token.text;
      if (!from.empty() && !to.empty()) directions.emplace(from, to);
    }
  }
  return directions;
}

Refusal refusal_opening(std::string_view text) {
  const std::string opening = opening_of(text);
  return refusal_in(opening.substr(0, opening.find(". ", shortest_opening)));
}

bool mentions_refusal(std::string_view text) { return refusal_in(opening_of(text)) != Refusal::none; }

}  // namespace trodden::compare
