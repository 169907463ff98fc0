#pragma once

#include <atomic>

#include "capture/gateway/agent_call.hpp"
#include "capture/gateway/routes.hpp"
#include "capture/ledger.hpp"
#include "trodden/net/client.hpp"
#include "trodden/net/server.hpp"

namespace trodden::capture {

/// What the live calls of a run may still cost.
class Allowance {
 public:
  explicit Allowance(const Settings& settings) : settings_(settings) {}

  void charge(const Ledger::Spend& spend) {
    if (spend && settings_.on_spend && !settings_.on_spend(spend->model, spend->usage)) spent_ = true;
  }
  bool spent() const { return spent_; }

 private:
  const Settings& settings_;
  std::atomic<bool> spent_ = false;
};

/// The parties to one request.
struct RelayEnds {
  net::Responder& agent;
  const Route& route;
  net::Client& client;
  Ledger& ledger;
  Allowance& allowance;
};

/// Answers a call from the recording or the upstream, and enters the outcome in the ledger.
void relay(AgentCall call, const RelayEnds& ends);
/// An error of the gateway's own, in a shape that every SDK can show. None of them retries a 400.
net::Response gateway_error(int status, std::string_view message);

}  // namespace trodden::capture
