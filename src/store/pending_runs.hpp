#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "store/run_tables.hpp"
#include "trodden/support/environment.hpp"

namespace trodden::store {

/// Runs that wait to be written as one batch. More can be added while a batch is written.
class PendingRuns {
 public:
  /// Returns whether the caller should now write them.
  bool add(RunRow row) {
    const std::scoped_lock lock(mutex_);
    bytes_ += row.body.size();
    rows_.push_back(std::move(row));
    if (bytes_ < batch_bytes && now_ms() - batch_began_ms_ < batch_ms) return false;
    begin_batch();
    return true;
  }

  std::vector<RunRow> take() {
    const std::scoped_lock lock(mutex_);
    begin_batch();
    return std::exchange(rows_, {});
  }

 private:
  static constexpr size_t batch_bytes = size_t{1} << 20;
  /// Slow runs are the dear ones, so they do not wait for a batch to fill.
  static constexpr int64_t batch_ms = 1000;

  void begin_batch() {
    bytes_ = 0;
    batch_began_ms_ = now_ms();
  }

  std::mutex mutex_;
  std::vector<RunRow> rows_;
  size_t bytes_ = 0;
  int64_t batch_began_ms_ = now_ms();
};

}  // namespace trodden::store
