#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/capture/traffic.hpp"
#include "trodden/net/message.hpp"
#include "trodden/providers/wire_format.hpp"

namespace trodden::capture {

/// An agent's HTTP request, parsed.
struct AgentRequest {
  net::Request http;  ///< To be forwarded. Its URL is what the client added to the base URL.
  const providers::WireFormat* format = nullptr;
  std::string endpoint;  ///< Set only where there is no format: "POST openai/embeddings".
  Json body;             ///< With its credentials masked, and with `model` even where only the path names it.
  bool streamed = false;
  bool lacks_usage = false;  ///< A Chat Completions stream, which has no token counts unless asked.
  std::vector<std::string> credentials;
};

/// Applies the rewrite, and leaves every other byte of the body as it is: models heed the order of keys.
AgentRequest parse_agent_request(const std::string& provider, net::Request request,
                                 const std::optional<ModelRewrite>& rewrite);
/// Sets these members in the body that is forwarded.
void set_members(AgentRequest& call, const Json& members);
/// The body with `stream_options.include_usage` added.
std::string body_asking_for_usage(const AgentRequest& call);

}  // namespace trodden::capture
