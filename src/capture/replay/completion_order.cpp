#include "capture/replay/completion_order.hpp"

#include <algorithm>
#include <utility>

namespace trodden::capture {

using std::chrono::milliseconds;

void note_overlaps(std::vector<Exchange>& exchanges, const std::vector<CallTimes>& times) {
  std::multimap<std::chrono::steady_clock::time_point, size_t> starts_and_ends;
  for (size_t call = 0; call < exchanges.size(); ++call) {
    exchanges[call].overlap.reset();
    if (!exchanges[call].abandoned)
      starts_and_ends.insert({{times[call].started, call}, {times[call].ended, call}});
  }
  std::map<size_t, int64_t> under_way;
  int64_t now = -1;
  size_t previous = 0;
  for (const auto& [time, call] : starts_and_ends) {
    // Each gets a millisecond of its own, so that their order can be read from the recording.
    now = std::max<int64_t>(now + 1, (time - starts_and_ends.begin()->first) / milliseconds(1));
    const auto [started, is_start] = under_way.emplace(call, now);
    const bool ran_alone = std::exchange(previous, call) == call && under_way.size() == 1;
    if (is_start) continue;
    if (!ran_alone) exchanges[call].overlap = Overlap{started->second, now};
    under_way.erase(started);
  }
}

milliseconds patience_for(milliseconds recorded) {
  constexpr milliseconds longest = std::chrono::hours(12);
  return 2 * std::clamp(recorded, milliseconds(0), longest) + std::chrono::seconds(3);
}

CompletionOrder::CompletionOrder(const std::vector<Exchange>& recorded) {
  for (const Exchange& exchange : recorded) {
    if (exchange.overlap) ended_.emplace(exchange.overlap->ended_ms, std::nullopt);
  }
}

void CompletionOrder::wait_for_turn(const Overlap& call) {
  // The agent needs a moment to take in one reply before the next, but not all the time that it had.
  constexpr milliseconds longest_gap{100};
  std::unique_lock lock(mutex_);
  const Clock::time_point deadline =
      Clock::now() + patience_for(milliseconds(call.ended_ms - call.started_ms));
  for (auto other = ended_.upper_bound(call.started_ms);
       other != ended_.end() && other->first < call.ended_ms; ++other) {
    if (!changed_.wait_until(lock, deadline, [&] { return released_ || other->second; })) {
      released_ = true;
      changed_.notify_all();
    }
    if (released_) return;
    const milliseconds gap = std::min(milliseconds(call.ended_ms - other->first), longest_gap);
    changed_.wait_until(lock, *other->second + gap, [&] { return released_; });
  }
}

void CompletionOrder::mark_ended(const Overlap& call) {
  const std::lock_guard lock(mutex_);
  ended_[call.ended_ms] = Clock::now();
  changed_.notify_all();
}

void CompletionOrder::release() {
  const std::lock_guard lock(mutex_);
  released_ = true;
  changed_.notify_all();
}

}  // namespace trodden::capture
