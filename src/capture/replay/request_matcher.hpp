#pragma once

#include <map>
#include <string>
#include <vector>

#include "capture/replay/volatility.hpp"

namespace trodden::capture {

struct RequestDifference {
  enum class Kind { setup, user_message, model_message, tool_result, length };
  Kind kind = Kind::setup;
  std::string place;  ///< "system prompt, line 12", "schema of issue_refund".
  std::string before;
  std::string after;
};

struct RequestMatch {
  std::vector<RequestDifference> differences;  ///< The set-up first, then the conversation in order.
  StandIns stand_ins;
  std::vector<std::pair<const Json*, const Json*>> paired;  ///< The values that were compared.
};

/// Stops after `limit` differences. `tool_names` is by call id, for results that come without their call.
RequestMatch match_requests(const ModelRequest& recorded, const ModelRequest& actual,
                            const Evidence& evidence, const std::map<std::string, std::string>& tool_names,
                            size_t limit);

}  // namespace trodden::capture
