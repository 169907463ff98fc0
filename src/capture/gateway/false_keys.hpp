#pragma once

#include <string_view>

#include "trodden/support/environment.hpp"

namespace trodden::capture {

/// The variables that give a replay a false key in place of each that it has for this provider. Clients do
/// not start without a key, and with a false one, a call that misses the gateway costs nothing.
Environment false_keys(std::string_view provider, const Environment& environment);

}  // namespace trodden::capture
