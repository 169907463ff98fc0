#pragma once

#include <string>
#include <vector>

#include "capture/replay/text_matcher.hpp"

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
  Substitutions substitutions;
  std::vector<std::pair<const Json*, const Json*>> paired;  ///< The values that were compared.
};

/// Stops after `limit` differences.
RequestMatch match_requests(const ModelRequest& recorded, const ModelRequest& actual, const MatchState& state,
                            size_t limit);

}  // namespace trodden::capture
