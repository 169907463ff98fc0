#pragma once

#include <sys/types.h>
#include <mutex>
#include <set>

#include "trodden/support/files.hpp"

namespace trodden::runner {

/// Ends agents if trodden dies with no chance to end them itself, as after `kill -9`. It is a shell in a
/// process group of its own, which waits on a pipe that only trodden holds open. Safe to use from several
/// threads.
class Watchdog {
 public:
  /// After the agents, it removes `scratch`.
  explicit Watchdog(const fs::path& scratch);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  void watch(pid_t group);
  /// Call this before the group's leader is reaped, since its id may then pass to a stranger.
  void forget(pid_t group);

 private:
  void list_groups() const;

  pid_t pid_ = 0;
  Descriptor pipe_;
  Descriptor list_;
  std::mutex mutex_;
  std::set<pid_t> groups_;
};

}  // namespace trodden::runner
