#pragma once

#include "trodden/providers/wire_format.hpp"

namespace trodden::providers {
/// Bedrock Converse. A chunk is {event type: payload}, as boto3 yields it.
extern const WireFormat bedrock_format;
}  // namespace trodden::providers
