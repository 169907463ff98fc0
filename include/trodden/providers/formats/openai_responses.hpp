#pragma once

#include "trodden/providers/wire_format.hpp"

namespace trodden::providers {
/// The OpenAI Responses API.
extern const WireFormat openai_responses_format;
}  // namespace trodden::providers
