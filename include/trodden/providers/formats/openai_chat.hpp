#pragma once

#include "trodden/providers/wire_format.hpp"

namespace trodden::providers {
/// OpenAI Chat Completions, which Azure and most other servers also speak.
extern const WireFormat openai_chat_format;
}  // namespace trodden::providers
