#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/capture/traffic.hpp"
#include "trodden/net/message.hpp"
#include "trodden/providers/wire_format.hpp"

namespace trodden::capture {

/// An agent's HTTP request, understood.
struct AgentCall {
  net::Request request;  ///< To be forwarded. Its URL is what the client added to the base URL.
  const providers::WireFormat* format = nullptr;
  std::string endpoint;  ///< Where there is no format.
  Json asked;            ///< The body, less its credentials, with the model even where the path names it.
  bool streamed = false;
  bool lacks_usage = false;  ///< A Chat Completions stream, which has no token counts unless asked.
  std::vector<std::string> credentials;
};

/// Applies the rewrite, and leaves every other byte of the body as it is: models heed the order of keys.
AgentCall understand_call(const std::string& provider, net::Request request,
                          const std::optional<ModelRewrite>& rewrite);
/// In the body that is forwarded.
void set_members(AgentCall& call, const Json& members);
/// The body of a call that lacks usage, asking for it.
std::string body_asking_for_usage(const AgentCall& call);

}  // namespace trodden::capture
