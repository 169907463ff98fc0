#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace trodden {

/// Runs the tasks that one thread adds on other threads, in the order added. The first exception drops
/// the tasks that wait, and is thrown by the next add() or finish().
class WorkQueue {
 public:
  /// With no threads, add() runs each task itself.
  WorkQueue(size_t threads, size_t capacity) : most_threads_(threads), capacity_(capacity) {}
  /// Drops the tasks that wait, and waits for those under way.
  ~WorkQueue();

  /// Blocks while the weights of the tasks that wait fill the capacity.
  void add(std::function<void()> work, size_t weight);
  /// Waits for every task.
  void finish();

 private:
  struct Task {
    std::function<void()> work;
    size_t weight;
  };

  void serve();
  void drop_waiting();
  void join();

  const size_t most_threads_;
  const size_t capacity_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;  ///< Guards what follows.
  std::condition_variable has_work_;
  std::condition_variable has_room_;
  std::deque<Task> waiting_;
  size_t waiting_weight_ = 0;
  size_t idle_threads_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
};

}  // namespace trodden
