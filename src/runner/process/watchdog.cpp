#include "runner/process/watchdog.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>

#include "runner/process/spawn.hpp"
#include "trodden/support/interrupt.hpp"

namespace trodden::runner {
namespace {

/// Each line of input lists the process groups that are alive, so the last line counts. A process that has
/// left its group, as under `timeout` or `setsid`, is known on Linux by the events file in its environment.
constexpr const char* watchdog_script = R"script(
while read -r line; do groups=$line; done
end_all() {
  for group in $groups; do kill -s "$1" -- "-$group"; done
  for file in $(grep -l -F "_EVENTS=$SCRATCH/" /proc/[0-9]*/environ); do
    file=${file#/proc/}
    kill -s "$1" "${file%/environ}"
  done
}
end_all TERM
sleep 0.3
end_all KILL
rm -rf -- "$SCRATCH"
)script";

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
  // After an interrupt it is let do its work, since only it finds the processes that left their groups.
  if (interrupt::signal_number() == 0) ::kill(pid_, SIGKILL);
  pipe_.close();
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
