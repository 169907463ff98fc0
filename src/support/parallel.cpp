#include "trodden/support/parallel.hpp"

#include "trodden/support/work_queue.hpp"

namespace trodden {

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  WorkQueue queue(count > 1 && threads > 1 ? threads : 0, count);
  for (size_t index = 0; index < count; ++index) queue.add([&work, index] { work(index); }, 1);
  queue.finish();
}

}  // namespace trodden
