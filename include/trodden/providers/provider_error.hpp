#pragma once

#include <optional>
#include <string>

#include "trodden/support/json.hpp"

namespace trodden::providers {

/// A provider's refusal or outage.
struct ProviderError {
  int status = 0;  ///< For an error inside a 200 reply, the status that it would have had on its own.
  std::string message;
};

/// The error inside a reply or a chunk of any format, or null.
Json error_within(const Json& body);
/// An error that gives no sign of being about the request is taken for an outage.
ProviderError classify_error(const Json& error);
/// What a provider's error body says.
std::string error_message(const Json& body);

}  // namespace trodden::providers
