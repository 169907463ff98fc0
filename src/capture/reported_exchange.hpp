#pragma once

#include <optional>
#include <string>

#include "trodden/providers/wire_format.hpp"

namespace trodden::capture {

/// An `llm_exchange` event, decoded.
struct ReportedExchange {
  providers::Parts conversation;
  std::string continues;
  providers::ModelTurn turn;
  std::optional<std::string> error;
};

/// Throws Error on a damaged event.
ReportedExchange read_reported_exchange(const Json& event);

}  // namespace trodden::capture
