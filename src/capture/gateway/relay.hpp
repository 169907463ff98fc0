#pragma once

#include <atomic>

#include "capture/call_log.hpp"
#include "capture/gateway/agent_call.hpp"
#include "capture/gateway/routes.hpp"
#include "trodden/net/client.hpp"
#include "trodden/net/server.hpp"

namespace trodden::capture {

/// What the live calls of a run may still cost.
class Allowance {
 public:
  explicit Allowance(const Options& options) : options_(options) {}

  void charge(const CallLog::Spend& spend) {
    if (spend && options_.on_spend && !options_.on_spend(spend->model, spend->usage)) spent_ = true;
  }
  bool spent() const { return spent_; }

 private:
  const Options& options_;
  std::atomic<bool> spent_ = false;
};

/// The parties to one request.
struct RelayEnds {
  net::Responder& agent;
  const Route& route;
  net::Client& client;
  CallLog& log;
  Allowance& allowance;
};

/// Answers a call from the recording or the upstream, and enters the outcome in the log.
void relay(AgentCall call, const RelayEnds& ends);
/// An error of the gateway's own, in a shape that every SDK can show. None of them retries a 400.
net::Response gateway_error(int status, std::string_view message);

}  // namespace trodden::capture
