#pragma once

#include <string>

#include "trodden/project/rules.hpp"
#include "trodden/trajectory/recording.hpp"

// Compares two live runs, by replaying the requests of one against the recording of the other.
namespace trodden::capture {

/// What differed first, as a sentence: the prompt, a tool schema, the model, a tool result, or nothing but
/// sampling.
std::string first_difference(const Recording& recorded, const Recording& live, const project::Rules& rules);
/// Whether the two differ by nothing but sampling and volatile values, so that the old one can stay.
bool same_requests(const Recording& recorded, const Recording& live, const project::Rules& rules);

}  // namespace trodden::capture
