#include "runner/process/watchdog.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>

#include "runner/process/spawn.hpp"

namespace trodden::runner {
namespace {

/// Each line of input lists the process groups that are alive, so the last line counts.
constexpr const char* watchdog_script = R"(
while read -r line; do groups=$line; done
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 0.3
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$SCRATCH"
)";

}  // namespace

Watchdog::Watchdog(const fs::path& scratch) {
  Pipe input;
  const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  // The folder is no argument, so that `pkill -f trodden` does not match the watchdog too.
  const Program shell{.file = "/bin/sh",
                      .arguments = {"sh", "-c", watchdog_script},
                      .environment = {{"PATH", environment_variable("PATH").value_or("/usr/bin:/bin")},
                                      {"SCRATCH", scratch}}};
  pid_ = spawn(shell, {input.read_end.get(), nowhere.get(), nowhere.get()});
  pipe_ = std::move(input.write_end);
}

Watchdog::~Watchdog() {
  ::kill(pid_, SIGKILL);
  reap(pid_);
}

void Watchdog::watch(pid_t group) {
  const std::lock_guard lock(mutex_);
  groups_.insert(group);
  send_groups();
}

void Watchdog::forget(pid_t group) {
  const std::lock_guard lock(mutex_);
  groups_.erase(group);
  send_groups();
}

/// The write fails only if someone has killed the watchdog, which is no reason to fail the run.
void Watchdog::send_groups() const {
  const std::string line = fmt::format("{}\n", fmt::join(groups_, " "));
  [[maybe_unused]] const ssize_t written = ::write(pipe_.get(), line.data(), line.size());
}

}  // namespace trodden::runner
