#include "trodden/support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace trodden {

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next{0};
  std::mutex mutex;
  std::exception_ptr first_failure;
  const auto note_failure = [&] {
    next = count;
    const std::lock_guard lock(mutex);
    if (!first_failure) first_failure = std::current_exception();
  };
  const auto drain = [&] {
    try {
      for (size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      note_failure();
    }
  };

  std::vector<std::thread> others;
  try {
    while (others.size() + 1 < std::min(threads, count)) others.emplace_back(drain);
  } catch (...) {
    note_failure();
  }
  drain();
  for (std::thread& thread : others) thread.join();
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace trodden
