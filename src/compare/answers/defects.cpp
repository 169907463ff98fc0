#include "compare/answers/defects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "compare/answers/reading/lexicon.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::compare {
namespace {

/// A defect shows at the end of a text.
constexpr size_t examined_bytes = 4000;
constexpr size_t fewest_repeats = 4;
constexpr size_t shortest_loop = 100;

std::string_view end_of(std::string_view text) {
  return text.substr(text.size() - std::min(text.size(), examined_bytes));
}

bool has_stack_trace(std::string_view text) {
  static const Regex trace(
      R"(Traceback \(most recent call last\):\s+File "|(?m)^\s*at .{1,200}(:\d+\)?|\(Native Method\)|:line \d+)\s*\n\s*at |)"
      R"((Error|Exception)\b.*\n\s+at .{1,200}:\d+|goroutine \d+ \[\w+\]:|thread '.{1,60}' panicked at)");
  // In a code fence, a trace is a quotation.
  return contains(text, "\n") && !contains(text, "```") && trace.found_in(end_of(text));
}

/// The words that a text repeats back to back for a long stretch, or "".
std::string_view repeated_part(std::string_view text) {
  text = end_of(text);
  for (size_t period = 2; period * fewest_repeats <= text.size() && period <= examined_bytes / 10; ++period) {
    const size_t stretch = std::max(shortest_loop, period * (fewest_repeats - 1));
    // Any such stretch covers a multiple of its length, so only those places are tried.
    for (size_t at = 0; at + period < text.size(); at += stretch) {
      size_t begin = at;
      size_t end = at;
      while (end + period < text.size() && text[end] == text[end + period]) ++end;
      while (begin > 0 && text[begin - 1] == text[begin - 1 + period]) --begin;
      const std::string_view part = text.substr(begin, period);
      const bool has_words =
          has_any(part, is_letter) || (period > 3 && has_any(part, is_wide) && !contains(part, "─"));
      if (end - begin >= stretch && has_words) return trim(part);
    }
  }
  return "";
}

bool ends_sentence(std::string_view text) {
  return !text.empty() && !is_alphanumeric(text.back()) && text.back() != ',';
}

/// "rece", where `before` has "receive" and never "rece". "Refund" is no stump of "refunded".
bool is_stump(std::string_view word, std::string_view before) {
  if (word.size() < 2 || !has_only(word, is_lower) || lexicon().knows(word)) return false;
  bool is_cut = false;
  bool is_whole = false;
  for_each_run(before, is_letter, [&](std::string_view other) {
    if (!other.starts_with(word)) return;
    const std::string_view rest = other.substr(word.size());
    const bool is_ending = rest.empty() || rest == "s" || rest == "d" || rest == "ed" || rest == "es" ||
                           rest == "ing" || rest == "er" || rest == "ly" || rest == "al";
    (is_ending ? is_whole : is_cut) = true;
  });
  return is_cut && !is_whole;
}

/// A line without a full stop may also be an item, a signature or a terse answer.
bool stops_in_mid_sentence(std::string_view before, std::string_view after) {
  if (after.empty() || ends_sentence(after)) return false;
  if (!ends_sentence(before)) return false;
  if (before.starts_with(after)) {
    constexpr ptrdiff_t longest_terse_answer = 4;
    const std::string_view rest = before.substr(after.size());
    const bool is_mid_word = is_alphanumeric(rest.front());
    if (is_mid_word ||
        (is_one_of(rest.front(), " ,") && std::ranges::count(after, ' ') >= longest_terse_answer))
      return true;
  }
  const std::string_view line = after.substr(after.rfind('\n') + 1);
  const std::string_view word = line.substr(line.rfind(' ') + 1);
  return contains(line, " ") &&
         (line.ends_with(',') || lexicon().never_last.contains(word) || is_stump(word, before));
}

}  // namespace

std::string new_defect(std::string_view before, std::string_view after) {
  before = trim(before);
  after = trim(after);
  if (has_stack_trace(after) && !has_stack_trace(before)) return "it ends in a stack trace";
  if (const std::string_view part = repeated_part(after); !part.empty() && repeated_part(before).empty())
    return fmt::format("it repeats \"{}\" over and over", abbreviated(valid_utf8(part), 60));
  // LangChain, LangGraph and others return these in place of an answer.
  static const Regex out_of_steps(R"(^(Agent stopped due to |Sorry, need more steps|Reached max steps))");
  if (out_of_steps.found_in(after) && !out_of_steps.found_in(before)) return "the agent ran out of steps";
  return stops_in_mid_sentence(before, after) ? "it stops in mid-sentence" : "";
}

}  // namespace trodden::compare
