#pragma once

#include <string>
#include <utility>
#include <vector>

#include "capture/exchange.hpp"

namespace trodden::capture {

/// The agent may pass on what the model wrote, so later requests are read with the recorded words in place.
class Rewording {
 public:
  /// Notes each text in which two values of one shape differ.
  void add(const Json& recorded, const Json& live);
  /// Each value is rewritten once, when it is first sent, so that a later reply cannot change an earlier
  /// message.
  ModelRequest undone(const ModelRequest& request) { return undone_.applied_to(request); }
  Json undone(Json value) const;

 private:
  void add_texts(const std::string& recorded, const std::string& live);

  std::vector<std::pair<std::string, std::string>> texts_;  ///< Live, then recorded.
  JsonPool pool_;
  ChangedValues undone_{pool_, [this](Json& value) { value = undone(std::move(value)); }};
};

}  // namespace trodden::capture
