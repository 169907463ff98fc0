#include "trodden/support/parallel.hpp"

#include <atomic>

#include "trodden/support/work_queue.hpp"
#include "unit/catch.hpp"

using namespace trodden;

TEST_CASE("parallel work is done once, and its failure is thrown on") {
  std::vector<int> visits(100);
  parallel_for(visits.size(), 4, [&](size_t index) { ++visits[index]; });
  CHECK(visits == std::vector<int>(100, 1));
  CHECK(error_of([] { parallel_for(8, 4, [](size_t) { throw Error("broken"); }); }) == "broken");
}

TEST_CASE("a queue does each task once, and stays within its capacity") {
  const size_t threads = GENERATE(0U, 1U, 4U);
  constexpr size_t capacity = 8;
  std::vector<int> visits(1000);
  std::atomic<size_t> done = 0;
  size_t furthest_ahead = 0;
  WorkQueue queue(threads, capacity);
  for (size_t index = 0; index < visits.size(); ++index) {
    queue.add(
        [&, index] {
          ++visits[index];
          ++done;
        },
        1);
    furthest_ahead = std::max(furthest_ahead, index + 1 - done);
  }
  queue.finish();
  CHECK(visits == std::vector<int>(1000, 1));
  CHECK(furthest_ahead <= capacity + threads);
}

TEST_CASE("a task that fails ends its queue") {
  bool went_on = false;
  WorkQueue queue(1, 1);
  CHECK(error_of([&] {
          queue.add([] { throw Error("broken"); }, 1);
          for (int i = 0; i < 3; ++i) queue.add([&] { went_on = true; }, 1);
        }) == "broken");
  CHECK(error_of([&] { queue.finish(); }) == "broken");
  CHECK_FALSE(went_on);
}
