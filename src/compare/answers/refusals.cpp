#include "compare/answers/refusals.hpp"

#include <algorithm>
#include <string>

#include "compare/answers/reading/lexicon.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::compare {
namespace {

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
      cannot +
      R"((?!wait)|something went wrong|(an|some) (issue|problem|trouble|error) (with )?\w+ing|an error (has )?occurred|try again later|)" +
      R"((context|documents?|sources?) (does|do) ?n[o']t (mention|contain|say|specify|provide|include)|)" +
      R"((not enough|insufficient|no) information|(cannot|could not) be (determined|found|answered))");

  for (const std::string_view phrase : lexicon().refusals) {
    if (contains(opening, phrase)) return Refusal::outright;
  }
  if (outright.found_in(opening)) return Refusal::outright;
  if (inability.found_in(opening)) return Refusal::inability;
  static const Regex nothing_found(
      R"(\b(did|do|does)(n't| not) (find|see|locate|return|seem to (be|have)|appear to (be|have))\b|\bfound (no|none|nothing)\b|)"
      R"(\b(no|nothing) ([\w'-]+ ){0,6}(found|located|matching|matched|matches)\b|\b(not|n't) (be )?found\b|)"
      R"(\b(seems|appears|looks like) (that )?there( are|'s| is| were| was) no\b)");
  const auto is_said = [&](std::string_view phrase) { return contains(opening, phrase); };
  return nothing_found.found_in(opening) || std::ranges::any_of(lexicon().nothing_found, is_said)
             ? Refusal::nothing_found
             : Refusal::none;
}

}  // namespace

Refusal refusal_opening(std::string_view text) {
  const std::string opening = opening_of(text);
  return refusal_in(opening.substr(0, opening.find(". ", shortest_opening)));
}

bool mentions_refusal(std::string_view text) { return refusal_in(opening_of(text)) != Refusal::none; }

std::string_view after_disclaimer(std::string_view text) {
  static const Regex turn(R"([.!]\s+(However|That said|Nevertheless|Still),\s+)");
  const std::string opening = valid_utf8(text.substr(0, longest_opening));
  const auto found = turn.find(opening);
  if (!found || !text.starts_with(opening.substr(0, found->end))) return text;
  return refusal_in(opening_of(text.substr(0, found->begin))) >= Refusal::inability ? text.substr(found->end)
                                                                                    : text;
}

}  // namespace trodden::compare
