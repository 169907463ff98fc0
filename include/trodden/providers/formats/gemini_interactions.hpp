#pragma once

#include "trodden/providers/wire_format.hpp"

namespace trodden::providers {
/// Gemini's Interactions API. A conversation is a list of typed steps.
extern const WireFormat gemini_interactions_format;
}  // namespace trodden::providers
