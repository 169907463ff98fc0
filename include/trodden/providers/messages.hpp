#pragma once

#include <vector>

#include "trodden/project/rules.hpp"
#include "trodden/support/json.hpp"

namespace trodden::providers {

/// The protocol events of a whole conversation: an array of messages in any of the wire formats.
/// System messages make none. Throws Error, with its number, on a message that it cannot read.
std::vector<Json> events_from_messages(const Json& messages, const project::Rules& rules = {});

}  // namespace trodden::providers
