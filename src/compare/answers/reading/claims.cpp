#include "compare/answers/reading/claims.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "compare/answers/reading/lexicon.hpp"
#include "trodden/support/characters.hpp"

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

class Clause {
 public:
  Clause(Reading& reading, size_t begin, size_t end)
      : reading_(reading), tokens_(reading.tokens), begin_(begin), end_(end), is_negated_(end - begin) {}

  void read() {
    for (size_t i = begin_; i < end_; ++i) read_negation(i);
    claim_.is_negative = claim_.has_negation;
    for (size_t i = begin_; i < end_; ++i) {
      read_outcomes(i);
      if (is_negative_outcome(tokens_[i]) || negated_by_prefix(tokens_[i].text)) claim_.is_negative = true;
      if (reading_.stems[i].empty()) continue;
      claim_.signature += reading_.stems[i] + " ";
      claim_.stems.insert(reading_.stems[i]);
    }
    if (!claim_.signature.empty()) reading_.claims.push_back(std::move(claim_));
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
      claim_.negated.insert(stem_of(*word));
      claim_.stems.insert(stem_of(*word));
    }
    const std::string_view next = reading_.word_near(i, 1);
    const std::string_view previous = reading_.word_near(i, -1);
    const bool is_out_of = tokens_[i].text == "out" &&
                           (next == "of" || previous == "run" || previous == "ran") && !has_digit(previous);
    if (!(is_negation(tokens_[i]) || is_out_of) || lexicon().idiom.contains(next)) return;
    const std::optional<size_t> head = head_of(i);
    if (!head) return;
    claim_.has_negation = true;
    const size_t first = *head > i ? *head : *head - std::min(*head - begin_, negation_span - 1);
    const size_t last = *head > i ? std::min(end_, *head + negation_span) : *head + 1;
    bool is_double = false;
    for (size_t at = first; at < last; ++at) {
      is_negated_[at - begin_] = true;
      is_double = is_double || is_negative_outcome(tokens_[at]);
    }
    if (!is_double) claim_.negated.insert(reading_.stems[*head]);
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
  Claim claim_{.begin = begin_, .end = end_};
};

}  // namespace

bool is_negative_outcome(const Token& token) {
  const std::vector<Outcome>* outcomes = values::entry_for(lexicon().outcomes, token.text);
  return outcomes != nullptr && std::any_of(outcomes->begin(), outcomes->end(), [](const Outcome& outcome) {
           return !outcome.is_relative && outcome.sides == 2 && outcome.side == 1;
         });
}

bool is_negation(const Token& token) {
  // In a title, such as "It's Not Me", it denies nothing.
  if (token.is_capitalised && !token.opens_sentence && token.raw.size() > 1 && is_lower(token.raw[1]))
    return false;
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

}  // namespace trodden::compare
