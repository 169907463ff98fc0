#pragma once

#include "compare/reading.hpp"

namespace trodden::compare {

bool is_negation(const Token& token);
/// From its tokens and stems, adds what each clause states or denies, and the outcomes that it reports.
void read_claims(Reading& reading);

}  // namespace trodden::compare
