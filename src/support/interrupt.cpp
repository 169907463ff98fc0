#include "trodden/support/interrupt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "trodden/support/error.hpp"

namespace trodden::interrupt {
namespace {

std::atomic<int> first_signal{0};
std::array<int, 2> wake_pipe{-1, -1};

void note_signal(int number) {
  const int saved_errno = errno;
  int none = 0;
  if (first_signal.compare_exchange_strong(none, number)) {
    [[maybe_unused]] const ssize_t written = ::write(wake_pipe[1], "!", 1);
  }
  errno = saved_errno;
}

}  // namespace

void watch() {
  if (wake_pipe[0] >= 0) return;
  if (::pipe(wake_pipe.data()) != 0) throw errno_error("create a pipe", "Raise the limit with `ulimit -n`.");
  for (const int fd : wake_pipe) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // Under nohup, a hang-up is meant to change nothing.
  struct sigaction hang_up {};
  ::sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) ::sigaction(SIGHUP, &action, nullptr);
}

int signal_number() { return first_signal.load(); }

int descriptor() { return wake_pipe[0]; }

}  // namespace trodden::interrupt
