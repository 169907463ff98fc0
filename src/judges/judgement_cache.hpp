#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "trodden/support/files.hpp"
#include "trodden/support/json.hpp"

namespace trodden::judges {

/// Judges' replies, each in a file named after what was asked and of whom. Safe to use from several threads.
class JudgementCache {
 public:
  explicit JudgementCache(fs::path folder) : folder_(std::move(folder)) {}

  /// The stored reply if it is usable, or else that of `ask`, which must throw on one that is not.
  Json reply_to(const Json& question, bool (*is_usable)(const Json&), const std::function<Json()>& ask);

 private:
  fs::path folder_;
  std::mutex mutex_;
  std::map<std::string, std::mutex> turns_;  ///< So that equal questions are asked once.
};

}  // namespace trodden::judges
