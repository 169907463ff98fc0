#pragma once

#include <list>
#include <string>

#include "capture/recorded_exchanges.hpp"
#include "capture/replay/request_matcher.hpp"

namespace trodden::capture {

/// Hands out the exchanges of a recording, each once, to the requests that match them.
class Replayer {
 public:
  /// The rules must outlive it. Throws Error on a damaged recording.
  Replayer(const Recording& recording, const project::Rules& rules);

  struct Nearest {
    const Exchange* exchange = nullptr;  ///< Null in an empty recording.
    RequestMatch match;  ///< Empty where the request matches, but was made more often than recorded.
  };

  /// The earliest unused exchange that matches, or null. Requests must be redacted.
  const Exchange* take(const ModelRequest& request);
  Nearest nearest(const ModelRequest& request) const;
  /// Takes an exchange that does not quite match.
  void take(const Nearest& nearest);

  /// The recorded response, with this run's ids and times in place of those that tools gave then.
  Json response_of(const Exchange& recorded) const;
  /// Notes the words and call ids of an exchange of this run, beside those of the recorded one.
  /// Like the requests' values, `actual` must stay in place for as long as the replayer is used.
  void pair(const Exchange& recorded, const Exchange& actual);
  const RecordedExchanges& recorded() const { return recording_; }
  size_t unused() const { return unused_.size(); }

 private:
  void learn(const RequestMatch& match);

  RecordedExchanges recording_;
  MatchState state_;
  std::list<const Exchange*> unused_;
};

/// Why a request has no answer, and what to do about it.
std::string stale_message(const Replayer::Nearest& nearest, size_t request_number);

}  // namespace trodden::capture
