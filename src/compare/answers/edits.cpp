#include "compare/answers/edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "compare/align/sequences.hpp"
#include "compare/answers/reading/claims.hpp"
#include "compare/answers/reading/lexicon.hpp"
#include "trodden/support/text.hpp"

namespace trodden::compare {
namespace {

constexpr size_t longest_edit = 4;
/// The share of their words that two texts, or two sentences, have in line when one is an edit of the other.
constexpr double close_wording = 0.7;
constexpr double nearly_same_wording = 0.85;

/// One side of an edit.
struct Passage {
  const Reading* reading = nullptr;
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  std::span<const Token> tokens() const { return std::span(reading->tokens).subspan(begin, size()); }
  std::span<const Fact> facts() const {
    const auto at = [&](size_t token) {
      return std::ranges::lower_bound(reading->facts, token, {}, &Fact::token);
    };
    return {at(begin), at(end)};
  }
  std::string with_neighbours() const {
    return reading->excerpt(begin - std::min<size_t>(begin, 2), std::min(end + 2, reading->tokens.size()));
  }
};

struct TextEdit {
  Passage before;
  Passage after;
};

/// How many of each sentence's words are in line with the other text.
class SentenceOverlap {
 public:
  SentenceOverlap(const Reading& reading, const std::vector<Match>& matches, size_t Match::*side)
      : tokens_(reading.tokens), sentences_(tokens_.back().sentence + 1) {
    for (const Token& token : tokens_) ++sentences_[token.sentence].words;
    for (const Match& match : matches) ++sentences_[tokens_[match.*side].sentence].in_line;
  }

  bool is_close_at(const Passage& passage) const {
    const Count& count = sentences_[tokens_[std::min(passage.begin, tokens_.size() - 1)].sentence];
    return count.in_line >= 3 &&
           count.in_line >= close_wording * (count.words - static_cast<double>(passage.size()));
  }

 private:
  struct Count {
    double words = 0;
    double in_line = 0;
  };
  const std::vector<Token>& tokens_;
  std::vector<Count> sentences_;
};

std::vector<Hash> hashes_of(const Reading& reading) {
  std::vector<Hash> hashes;
  for (const Token& token : reading.tokens) hashes.push_back(hash_text(token.text));
  // A unit is part of its figure: "30 days" is not "30 weeks".
  for (const Fact& fact : reading.facts) {
    if (fact.kind != Fact::Kind::outcome && fact.kind != Fact::Kind::comparison)
      hashes[fact.token] = hash_text(fact.value);
  }
  return hashes;
}

/// A name and its short form, its initials or another spelling.
bool is_one_name(const TextPair& texts, const Fact& old, const Fact& now) {
  const auto abbreviates = [](const Fact& short_form, const Reading& reading, const Fact& name) {
    const std::string_view raw = reading.tokens[short_form.token].raw;
    const bool is_initials = raw.size() == 1 || raw[1] == '.';
    return name.initials.starts_with(short_form.value) ||
           (name.initials.size() > 1 && short_form.value.starts_with(name.initials)) ||
           (name.value.size() > 1 && is_initials && name.value.front() == short_form.value.front()) ||
           (short_form.value.size() > 2 && name.value.starts_with(short_form.value) &&
            !name.initials.empty());
  };
  return abbreviates(old, texts.before, now) || abbreviates(now, texts.after, old);
}

/// How much of their wording two texts have in line.
enum class Closeness { passages, most, nearly_all, but_for_one_word };

Closeness closeness_of(size_t in_line, size_t before, size_t after) {
  if (before == after && in_line + 1 == before) return Closeness::but_for_one_word;
  const double share = static_cast<double>(in_line + 1) / static_cast<double>(std::max(before, after));
  return share >= nearly_same_wording ? Closeness::nearly_all
         : share >= close_wording     ? Closeness::most
                                      : Closeness::passages;
}

class EditRules {
 public:
  EditRules(const TextPair& texts, Closeness closeness) : texts_(texts), closeness_(closeness) {}

  Reason replaced_fact(const TextEdit& edit) const {
    for (const Fact& old : edit.before.facts()) {
      for (const Fact& now : edit.after.facts()) {
        const bool is_alike = old.sort == now.sort || (old.is_figure() && now.is_figure() &&
                                                       edit.before.size() == 1 && edit.after.size() == 1);
        if (!is_alike || holds(edit.after, old) || holds(edit.before, now)) continue;
        if (old.kind == Fact::Kind::name && is_one_name(texts_, old, now)) return std::nullopt;
        if (texts_.context.calls.tool_words.contains(old.value) ||
            texts_.context.calls.tool_words.contains(now.value))
          continue;
        if (counts(old, now)) return texts_.replaced(old, now);
      }
    }
    return std::nullopt;
  }

  /// "can" against "can't", or "common" against "uncommon". "Not approved" against "denied" is no such edit.
  Reason changed_negation(const TextEdit& edit) const {
    if (closeness_ == Closeness::passages) return std::nullopt;
    const auto negates = [&](const Passage& ours, const Passage& theirs) {
      const auto is_opposite = [&](const Token& token) {
        return std::ranges::any_of(
            theirs.tokens(), [&](const Token& other) { return is_negated_form(token.text, other.text); });
      };
      if (std::ranges::any_of(theirs.tokens(), is_negation)) return false;
      if (std::ranges::any_of(ours.tokens(), is_negation))
        return !says_no_otherwise(theirs) && negations_differ_ && is_stated(ours);
      return std::ranges::any_of(ours.tokens(), is_opposite);
    };
    if (!negates(edit.after, edit.before) && !negates(edit.before, edit.after)) return std::nullopt;
    return fmt::format("\"{}\" became \"{}\"", edit.before.with_neighbours(), edit.after.with_neighbours());
  }

  /// One word for another, where the first was a value in the run's own results and the second is not.
  Reason contradicted_result(const TextEdit& edit) const {
    if (edit.before.size() != 1 || edit.after.size() != 1) return std::nullopt;
    const Token& old = edit.before.tokens().front();
    const Token& now = edit.after.tokens().front();
    const std::string& stem = texts_.before.stems[edit.before.begin];
    if (stem.empty() || texts_.after.stems[edit.after.begin].empty() || texts_.after.content.contains(stem))
      return std::nullopt;
    const bool is_same_outcome =
        std::ranges::any_of(edit.before.facts(), [&](const Fact& fact) { return holds(edit.after, fact); });
    if (is_same_outcome || old.kind != Token::Kind::word || texts_.question.content.contains(stem) ||
        !texts_.context.calls.looked_up.holds_as_value(old.text) ||
        texts_.run_shows(Fact{.kind = Fact::Kind::name, .value = now.text}))
      return std::nullopt;
    // After a write, "issued" or "done" confirms it as well as the status does.
    if (texts_.context.purpose == Purpose::confirmation) return std::nullopt;
    return fmt::format("it says {} where the run's result says {}", now.raw, old.raw);
  }

  /// Two facts that are each still there, in the other's place. In a list, their order means nothing.
  Reason swapped_facts(const TextEdit& first, const TextEdit& second) const {
    const auto sole = [](const Passage& passage) {
      return passage.facts().empty() ? nullptr : &passage.facts().front();
    };
    const Fact* one = sole(first.before);
    const Fact* other = sole(second.before);
    if (one == nullptr || other == nullptr || !holds(first.after, *other) || !holds(second.after, *one) ||
        one->kind == Fact::Kind::comparison)
      return std::nullopt;
    const Passage between{&texts_.before, first.before.end, second.before.begin};
    const auto is_in_list = [&](const Token& token) {
      return token.is_capitalised || token.kind != Token::Kind::word || token.text == "the" ||
             lexicon().conjunction.contains(token.text);
    };
    if (std::ranges::all_of(between.tokens(), is_in_list)) return std::nullopt;
    return fmt::format("{} and {} changed places", texts_.before.quote(*one), texts_.before.quote(*other));
  }

 private:
  /// The less alike the texts are, the likelier it is that a fact has only moved, or is another detail.
  bool counts(const Fact& old, const Fact& now) const {
    // A heading has capitals that make no names, and may pick other words from the run.
    if (old.kind == Fact::Kind::name && texts_.context.purpose == Purpose::remark && texts_.is_own(old) &&
        texts_.run_shows_both(old, now))
      return false;
    if (texts_.is_ordinary_word(old)) return false;
    const bool is_gone = !texts_.after.mentions(old);
    const bool is_new = !texts_.before.mentions(now);
    switch (closeness_) {
      case Closeness::but_for_one_word: return true;
      case Closeness::nearly_all: return is_gone || is_new;
      case Closeness::most: return is_gone && is_new;
      case Closeness::passages: break;
    }
    return is_gone && is_new && texts_.is_own(old) && !texts_.run_shows_both(old, now) &&
           (old.kind != Fact::Kind::name || texts_.is_short());
  }

  static bool holds(const Passage& passage, const Fact& fact) {
    return std::ranges::any_of(passage.facts(), [&](const Fact& other) { return other.value == fact.value; });
  }

  static bool is_negated_form(std::string_view word, std::string_view plain) {
    if (plain.size() < 4 || !word.ends_with(plain)) return false;
    const std::string_view prefix = word.substr(0, word.size() - plain.size());
    return prefix == "un" || prefix == "dis" || prefix == "non" || prefix == "in" || prefix == "im" ||
           prefix == "ir" || prefix == "il";
  }

  /// As "denied", "unavailable" or "lacks" do.
  static bool says_no_otherwise(const Passage& passage) {
    return std::ranges::any_of(passage.tokens(),
                               [](const Token& token) {
                                 return is_negative_outcome(token) ||
                                        lexicon().implies_negation.contains(token.text) ||
                                        token.text.starts_with("un") || token.text.ends_with("less");
                               }) ||
           !passage.facts().empty();
  }

  /// Whether the passage is a negation within a clause that the other text has too.
  static bool is_stated(const Passage& passage) {
    const std::vector<Claim>& claims = passage.reading->claims;
    const auto claim = std::ranges::upper_bound(claims, passage.end - 1, {}, &Claim::end);
    return claim != claims.end() && claim->has_negation && !claim->negated.empty();
  }

  static ptrdiff_t negations_in(const Reading& reading) {
    return std::ranges::count_if(reading.tokens, is_negation);
  }

  const TextPair& texts_;
  Closeness closeness_;
  /// Otherwise a negation has only moved: "no refund is available", "a refund is not available".
  bool negations_differ_ = negations_in(texts_.before) != negations_in(texts_.after);
};

/// Lining texts up is costly, and finds nothing in long ones unless a fifth of their runs of three words
/// are the same.
bool may_line_up(const std::vector<Hash>& old, const std::vector<Hash>& now) {
  constexpr size_t cheap_length = 30;
  if (std::max(old.size(), now.size()) <= cheap_length) return true;
  const auto run_at = [](const std::vector<Hash>& words, size_t i) {
    return combined(combined(words[i], words[i + 1]), words[i + 2]);
  };
  std::vector<Hash> runs;
  for (size_t i = 0; i + 2 < old.size(); ++i) runs.push_back(run_at(old, i));
  std::ranges::sort(runs);
  size_t shared = 0;
  for (size_t i = 0; i + 2 < now.size(); ++i)
    shared += std::ranges::binary_search(runs, run_at(now, i)) ? 1 : 0;
  return shared * 5 >= std::min(old.size(), now.size());
}

/// The places at which two texts of one length differ.
std::vector<TextEdit> differing_words(const TextPair& texts, const std::vector<Hash>& old,
                                      const std::vector<Hash>& now) {
  std::vector<TextEdit> edits;
  for (size_t i = 0; old.size() == now.size() && i < old.size(); ++i) {
    if (old[i] == now[i]) continue;
    if (edits.empty() || edits.back().before.end < i)
      edits.push_back({{&texts.before, i, i}, {&texts.after, i, i}});
    edits.back().before.end = edits.back().after.end = i + 1;
  }
  return edits;
}

}  // namespace

Reason edited_in_place(const TextPair& texts) {
  const std::vector<Hash> old = hashes_of(texts.before);
  const std::vector<Hash> now = hashes_of(texts.after);
  if (old.empty() || now.empty() || !may_line_up(old, now)) return std::nullopt;
  std::vector<Match> matches = common_subsequence(old, now);
  const SentenceOverlap old_overlap(texts.before, matches, &Match::before);
  const SentenceOverlap new_overlap(texts.after, matches, &Match::after);
  const Closeness closeness = closeness_of(matches.size(), old.size(), now.size());
  const EditRules rules(texts, closeness);
  if (const std::vector<TextEdit> words = differing_words(texts, old, now); words.size() == 2) {
    if (Reason reason = rules.swapped_facts(words[0], words[1])) return reason;
  }

  matches.push_back({old.size(), now.size()});
  Match from;
  for (const Match match : matches) {
    const TextEdit edit{{&texts.before, from.before, match.before}, {&texts.after, from.after, match.after}};
    from = {match.before + 1, match.after + 1};
    const size_t size = std::max(edit.before.size(), edit.after.size());
    if (size == 0 || size > longest_edit) continue;
    if (closeness == Closeness::passages &&
        !(old_overlap.is_close_at(edit.before) && new_overlap.is_close_at(edit.after)))
      continue;
    if (Reason reason = rules.replaced_fact(edit)) return reason;
    if (Reason reason = rules.changed_negation(edit)) return reason;
    if (Reason reason = rules.contradicted_result(edit)) return reason;
  }
  return std::nullopt;
}

}  // namespace trodden::compare
