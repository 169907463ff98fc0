#pragma once

#include <set>
#include <string>
#include <vector>

#include "capture/exchange.hpp"

// Format 1:
//   {"format": 1, "clock": [TEXT...], "calls": [CALL...]}
//   CALL  {"api": FORMAT or "other", "endpoint"?, "request": {...}, "status"?, "response",
//          "abandoned"?, "waited_seconds"?}
// Nothing long is written twice. In place of a member of a request or response there may be
//   {"$same": "/calls/0/request/tools"}
// and in place of a run of messages, those that an earlier call sent:
//   {"$repeat": {"call": 0, "from": 0, "count": 2}}
// "clock" lists the dates and times in the requests that were those of the recording itself.
namespace trodden::capture {

struct Recording {
  JsonPool pool;
  std::vector<Exchange> exchanges;
  std::set<std::string, std::less<>> clock;
};

/// The requests must share one pool.
Json recording_to_json(const std::vector<Exchange>& exchanges);
/// Null is a recording of nothing. Throws Error on a damaged or newer one.
Recording recording_from_json(const Json& stored);

}  // namespace trodden::capture
