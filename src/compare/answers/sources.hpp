#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "compare/answers/reading/reading.hpp"
#include "trodden/support/json.hpp"

namespace trodden::compare {

/// The arguments and results that a text can have taken its facts from. They are read at the first question,
/// and must outlive this.
class Sources {
 public:
  void add(const Json& value) { unread_.push_back(&value); }
  bool holds(const Fact& fact) const;
  /// Whether the word is the whole of a value, as "shipped" is in `{"status": "shipped"}`.
  bool holds_as_value(const std::string& word) const;

 private:
  void read() const;
  bool search_for(const Fact& fact) const;

  mutable std::vector<const Json*> unread_;
  mutable std::string text_;  ///< In lower case, with a line for each value.
  mutable Terms figures_;     ///< Numbers and times, spelled as tokens are.
  mutable std::unordered_map<std::string, bool> answered_;
};

}  // namespace trodden::compare
