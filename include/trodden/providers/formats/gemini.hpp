#pragma once

#include "trodden/providers/wire_format.hpp"

namespace trodden::providers {
/// Gemini's generateContent, on its own API and on Vertex.
extern const WireFormat gemini_format;
}  // namespace trodden::providers
