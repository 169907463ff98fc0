#pragma once

#include <atomic>

#include "capture/call_log.hpp"
#include "capture/gateway/agent_request.hpp"
#include "capture/gateway/routes.hpp"
#include "trodden/net/client.hpp"
#include "trodden/net/server.hpp"

namespace trodden::capture {

/// Reports the cost of each live call, and remembers when the run has reached its --max-cost.
class CostLimit {
 public:
  explicit CostLimit(const Options& options) : options_(options) {}

  void charge(const CallLog::Spend& spend) {
    if (spend && options_.on_spend && !options_.on_spend(spend->model, spend->usage)) reached_ = true;
  }
  bool reached() const { return reached_; }

 private:
  const Options& options_;
  std::atomic<bool> reached_ = false;
};

/// What relaying one request needs.
struct RelayContext {
  net::Responder& agent;
  const Route& route;
  net::Client& client;
  CallLog& log;
  CostLimit& cost_limit;
};

/// Answers a call from the recording or the upstream, and enters the outcome in the log.
void relay(AgentRequest call, const RelayContext& context);
/// An error of the gateway's own, in a shape that every SDK can show. None of them retries a 400.
net::Response gateway_error(int status, std::string_view message);

}  // namespace trodden::capture
