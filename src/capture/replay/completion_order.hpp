#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <vector>

#include "capture/exchange.hpp"

namespace trodden::capture {

struct CallTimes {
  std::chrono::steady_clock::time_point started;
  std::chrono::steady_clock::time_point ended;
};

/// Sets the overlap of each exchange that was under way together with another, from the times of each.
void note_overlaps(std::vector<Exchange>& exchanges, const std::vector<CallTimes>& times);

/// How long a replay waits for what took this long when it was recorded.
std::chrono::milliseconds patience_for(std::chrono::milliseconds recorded);

/// Makes calls that were under way together end in the order that they did. Safe to call from several
/// threads.
class CompletionOrder {
 public:
  explicit CompletionOrder(const std::vector<Exchange>& recorded);

  /// Returns once the calls that ended during this one have ended again. An agent that no longer makes them
  /// at the same time is kept waiting only once.
  void wait_for_turn(const Overlap& call);
  void mark_ended(const Overlap& call);
  /// Ends all waiting, now and later.
  void release();

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, std::optional<Clock::time_point>> ended_;  ///< By when the call ended in the recording.
  bool released_ = false;
};

}  // namespace trodden::capture
