#pragma once

#include <optional>
#include <string>

#include "compare/answers/judge.hpp"
#include "compare/answers/reading/reading.hpp"

namespace trodden::compare {

/// How two texts differ in fact, or nothing.
using Reason = std::optional<std::string>;

/// What the rules of the `facts` judge look at.
struct TextPair {
  const Reading& before;
  const Reading& after;
  const Reading& question;
  const TextContext& context;

  /// In a longer text, one detail may go and another come without either being the point.
  bool is_short() const;
  bool has_calls() const { return !context.calls.tool_words.empty(); }
  /// Whether the fact could be an answer: it repeats neither the question nor the name of a tool.
  bool is_own(const Fact& fact) const;
  /// Whether both texts give one such fact.
  bool share_a_fact() const;
  /// Whether the fact is in the run's own calls.
  bool run_shows(const Fact& fact) const;
  /// Where both are, mentioning one or the other is a choice of detail.
  bool run_shows_both(const Fact& old, const Fact& now) const;
  /// Whether a recorded name is only a word of a heading in Title Case, which nothing in the run calls a
  /// name.
  bool is_ordinary_word(const Fact& old) const;
  /// Whether the stem is in the name, the arguments or the result of one of the run's writes.
  bool writes_speak_of(const std::string& stem) const;
  std::string lost(const Fact& old) const;
  std::string replaced(const Fact& old, const Fact& now) const;
};

size_t count_shared(const Terms& left, const Terms& right);

}  // namespace trodden::compare
