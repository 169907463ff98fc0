#pragma once

#include "trodden/providers/wire_format.hpp"

namespace trodden::providers {
/// Anthropic Messages.
extern const WireFormat anthropic_format;
}  // namespace trodden::providers
