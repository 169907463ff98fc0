#pragma once

#include <set>
#include <string>
#include <utility>

#include "compare/answers/reading/reading.hpp"

namespace trodden::compare {

bool is_negation(const Token& token);
/// Such as "denied" or "failed".
bool is_negative_outcome(const Token& token);
/// From its tokens and stems, adds what each clause states or denies, and the outcomes that it reports.
void read_claims(Reading& reading);

/// The words that follow "from" and "to", for each sentence that has both.
std::set<std::pair<std::string, std::string>> directions_in(const Reading& reading);

}  // namespace trodden::compare
