#pragma once

#include <string>
#include <vector>

#include "trodden/providers/wire_format.hpp"

namespace trodden::capture {

/// Masks the credentials that a body hands to the provider for other servers, such as an MCP server's token.
/// Returns those that are secret wherever else they appear. `format` may be null.
std::vector<std::string> mask_credentials(Json& body, const providers::WireFormat* format);
/// Likewise in the tools that a reply repeats.
void mask_echoed_credentials(Json& response);

}  // namespace trodden::capture
