#pragma once

#include <cstddef>
#include <functional>

namespace trodden {

/// Calls `work` for 0 to count-1 on up to `threads` threads. The first exception stops further calls
/// and is thrown once those under way have returned.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& work);

}  // namespace trodden
