#pragma once

#include <vector>

#include "capture/exchange.hpp"
#include "capture/replay/dates.hpp"
#include "trodden/trajectory/recording.hpp"

namespace trodden::capture {

/// The calls of a recording, with its references followed and its replies checked against their formats.
struct RecordedExchanges {
  /// Throws Error on a damaged recording.
  explicit RecordedExchanges(const Recording& recording);

  JsonPool pool;
  std::vector<Exchange> exchanges;
};

/// The reverse. The requests must share one pool.
Recording make_recording(const std::vector<Exchange>& exchanges, RunTime time);

}  // namespace trodden::capture
