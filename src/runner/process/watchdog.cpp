#include "runner/process/watchdog.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>

#include "runner/process/spawn.hpp"
#include "trodden/support/error.hpp"
#include "trodden/support/interrupt.hpp"

namespace trodden::runner {
namespace {

/// Its input only ever ends. The groups are listed in a file, so that no case wakes it. A process that has
/// left its group, as under `timeout` or `setsid`, is known on Linux by the events file in its environment.
constexpr const char* watchdog_script = R"script(
read -r nothing
read -r groups < "$SCRATCH/groups"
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

Watchdog::Watchdog(const fs::path& scratch)
    : list_(::open((scratch / "groups").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) {
  if (!list_)
    throw errno_error("write in " + scratch.native(), "Check TMPDIR, its free space, and `ulimit -n`.");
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
  list_groups();
}

void Watchdog::forget(pid_t group) {
  const std::lock_guard lock(mutex_);
  groups_.erase(group);
  list_groups();
}

/// Only the first line is read, so what is left of a longer list does no harm. A failed write is no reason to
/// fail the run, since the agents are also known by their environment.
void Watchdog::list_groups() const {
  const std::string line = fmt::format("{}\n", fmt::join(groups_, " "));
  [[maybe_unused]] const ssize_t written = ::pwrite(list_.get(), line.data(), line.size(), 0);
}

}  // namespace trodden::runner
