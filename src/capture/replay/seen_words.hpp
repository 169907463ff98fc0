#pragma once

#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "capture/exchange.hpp"
#include "trodden/project/rules.hpp"

namespace trodden::capture {

/// The words that could be ids in what one run has said so far. Each value is read once, and only when
/// needed, so values must stay where they are.
class SeenWords {
 public:
  explicit SeenWords(const project::Rules& rules) : rules_(rules) {}

  void add(const Json& value);
  /// Whether the word is in what was added, or in `request`.
  bool has(std::string_view word, const ModelRequest& request) const;

 private:
  using Words = std::set<std::string, std::less<>>;

  Words& words_of(const Json* value) const;

  const project::Rules& rules_;
  std::unordered_set<const Json*> added_;
  mutable std::vector<const Json*> unread_;
  mutable Words said_;
  mutable std::unordered_map<const Json*, Words> by_value_;
};

}  // namespace trodden::capture
