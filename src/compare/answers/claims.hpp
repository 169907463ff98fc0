#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "compare/answers/reading.hpp"

namespace trodden::compare {

bool is_negation(const Token& token);
/// From its tokens and stems, adds what each clause states or denies, and the outcomes that it reports.
void read_claims(Reading& reading);

/// The words that follow "from" and "to", for each sentence that has both.
std::set<std::pair<std::string, std::string>> directions_in(const Reading& reading);

enum class Refusal {
  none,
  inability,  ///< "I couldn't ...", which may be a way to say no.
  outright,   ///< "I can't help with that", "I don't know".
};

/// By its first sentence.
Refusal refusal_opening(std::string_view text);
/// In its first few sentences.
bool mentions_refusal(std::string_view text);

}  // namespace trodden::compare
