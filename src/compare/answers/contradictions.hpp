#pragma once

// Ways in which two texts in different words can disagree.

#include "compare/answers/text_pair.hpp"

namespace trodden::compare {

/// An amount, date, link or outcome has given way to another of its sort. Where the main answer is kept,
/// such a fact is background, and counts only if it is plainly about the same thing.
Reason replaced_detail(const TextPair& texts, bool keeps_main_answer);
/// A message has lost a link, or all of its amounts, dates and times.
Reason lost_particulars(const TextPair& texts);
/// An explanation no longer has any of the words that it took from a look-up.
Reason lost_findings(const TextPair& texts);
/// "A, B and C" listed values from a look-up, which still gives them, and one is now left out.
Reason lost_list_item(const TextPair& texts);
/// One text denies what the other states.
Reason denied_claim(const TextPair& texts);
/// "From A to B" has become "from B to A".
Reason reversed_direction(const TextPair& texts);
/// A confirmation tells of a failure, or gives an amount, time or address that is not the write's, and comes
/// from nowhere.
Reason contradicted_write(const TextPair& texts);

}  // namespace trodden::compare
