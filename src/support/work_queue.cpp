#include "trodden/support/work_queue.hpp"

#include <utility>

namespace trodden {

WorkQueue::~WorkQueue() {
  {
    const std::lock_guard lock(mutex_);
    drop_waiting();
  }
  join();
}

void WorkQueue::add(std::function<void()> work, size_t weight) {
  if (most_threads_ == 0) return work();
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [this] { return waiting_weight_ < capacity_; });
  if (failure_) std::rethrow_exception(failure_);
  waiting_.push_back({std::move(work), weight});
  waiting_weight_ += weight;
  if (waiting_.size() > idle_threads_ && threads_.size() < most_threads_)
    threads_.emplace_back([this] { serve(); });
  lock.unlock();
  has_work_.notify_one();
}

void WorkQueue::finish() {
  join();
  if (failure_) std::rethrow_exception(failure_);
}

void WorkQueue::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_threads_;
    has_work_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
    --idle_threads_;
    if (waiting_.empty()) return;
    std::function<void()> work = std::move(waiting_.front().work);
    waiting_weight_ -= waiting_.front().weight;
    waiting_.pop_front();
    // Waking the adder for every place that comes free would cost more than a short task does.
    if (waiting_weight_ <= capacity_ / 2) has_room_.notify_one();
    lock.unlock();
    try {
      std::exchange(work, nullptr)();
      lock.lock();
    } catch (...) {
      lock.lock();
      if (!failure_) failure_ = std::current_exception();
      drop_waiting();
    }
  }
}

void WorkQueue::drop_waiting() {
  waiting_.clear();
  waiting_weight_ = 0;
  has_room_.notify_one();
}

void WorkQueue::join() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

}  // namespace trodden
