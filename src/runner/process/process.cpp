#include "runner/process/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "trodden/support/text.hpp"

namespace trodden::runner {
namespace {

using namespace std::chrono_literals;

/// Exits, signals, deadlines and the events file are all looked at this often.
constexpr std::chrono::milliseconds tick = 10ms;
/// For a `tee` that the child left behind to pass on the last of its output.
constexpr auto time_to_flush = 100ms;
constexpr auto time_to_terminate = 300ms;
/// No pipe holds more, so one read() call sees all that was written before it.
constexpr size_t largest_pipe = size_t{1} << 20;

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;

  Pipe() {
    std::array<int, 2> ends{};
#ifdef __APPLE__
    const int failed = ::pipe(ends.data());
#else
    const int failed = ::pipe2(ends.data(), O_CLOEXEC);
#endif
    if (failed != 0) throw errno_error("create a pipe", "Raise the limit with `ulimit -n`, or lower -j.");
    read_end = Descriptor(ends[0]);
    write_end = Descriptor(ends[1]);
  }
};

Descriptor non_blocking(Descriptor pipe) {
  ::fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  return pipe;
}

/// A group of its own, default signals, and no descriptor of ours but its three pipes.
struct SpawnSettings {
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

  SpawnSettings(const std::array<int, 3>& streams, const fs::path& folder) {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int target = 0;
    for (const int stream : streams) posix_spawn_file_actions_adddup2(&actions, stream, target++);
    if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    int flags = POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
#ifdef __APPLE__
    flags |= POSIX_SPAWN_CLOEXEC_DEFAULT;
#elif defined(__GLIBC__) && __GLIBC_MINOR__ >= 34
    posix_spawn_file_actions_addclosefrom_np(&actions, target);
#endif
    posix_spawnattr_setflags(&attributes, static_cast<short>(flags));
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }
};

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::string spawn_hint(int failure) {
  switch (failure) {
    case E2BIG: return "An argument is too long. Pass the input with `stdin: input` in place of {{ input }}.";
    case ENOEXEC: return "Begin the script with a #! line, or name its interpreter in the command.";
    case ENOENT:
      return "Check its folder, and its #! line: the interpreter must exist, and the line end in LF.";
    default: return "";
  }
}

pid_t spawn(const Program& program, const std::array<int, 3>& streams) {
  // If our parent ignored SIGCHLD, so do we, and the system would discard every exit status.
  [[maybe_unused]] static const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  for (const std::string& argument : program.arguments) {
    if (argument.find('\0') == argument.npos) continue;
    throw Error("an argument holds a NUL character",
                "Pass the input with `stdin: input` in place of {{ input }}.");
  }
  std::vector<std::string> variables;
  variables.reserve(program.environment.size());
  for (const auto& [name, value] : program.environment)
    variables.push_back(fmt::format("{}={}", name, value));

  const SpawnSettings settings(streams, program.folder);
  pid_t pid = 0;
  const int failure = ::posix_spawn(&pid, program.file.c_str(), &settings.actions, &settings.attributes,
                                    c_strings(program.arguments).data(), c_strings(variables).data());
  if (failure == 0) return pid;
  const std::string hint = spawn_hint(failure);
  const std::string action = "start " + program.arguments.front();
  errno = failure;
  throw errno_error(action, hint);
}

bool is_executable_file(const fs::path& path) {
  std::error_code ignored;
  return ::access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, ignored);
}

}  // namespace

Clock::time_point deadline_after(double seconds) {
  constexpr double longest = 1e9;
  const std::chrono::duration<double> wait(std::min(seconds, longest));
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

std::string timed_out_after(double seconds) { return fmt::format("timed out after {:g} s", seconds); }

fs::path find_program(const std::string& name, const fs::path& folder, const Environment& environment) {
  const fs::path base = folder.empty() ? fs::current_path() : folder;
  const bool is_path = contains(name, "/");
  if (is_path && is_executable_file(base / name)) return base / name;
  if (!is_path) {
    const auto path = environment.find("PATH");
    const std::string search = path == environment.end() ? "/usr/bin:/bin" : path->second;
    for (const std::string_view entry : split(search, ':')) {
      if (is_executable_file(base / entry / name)) return base / entry / name;
    }
  }
  std::error_code ignored;
  const bool is_file = fs::is_regular_file(base / name, ignored);
  if (is_path && is_file) {
    throw Error(fmt::format("cannot start {}: it is not executable", name),
                fmt::format("Run `chmod +x {}`, or name its interpreter first.", shell_quote(name)));
  }
  std::string hint = "Check the command, and that the program is installed.";
  if (is_file) hint = fmt::format("Write ./{}, or name its interpreter first.", name);
  if (name == "python") hint = "Activate your virtual environment, or write python3.";
  if (contains(name, " ")) hint = "In a list, each word is an item of its own: [python3, agent.py].";
  throw Error(fmt::format("cannot start {}: {}", name, is_path ? "no such file" : "not found on PATH"), hint);
}

Process::Process(const Program& program) {
  Pipe input;
  Pipe output;
  Pipe errors;
  pid_ = spawn(program, {input.read_end.get(), output.write_end.get(), errors.write_end.get()});
  input_ = non_blocking(std::move(input.write_end));
  unread_input_ = std::move(input.read_end);
  readers_[0].pipe = non_blocking(std::move(output.read_end));
  readers_[1].pipe = non_blocking(std::move(errors.read_end));
}

void Process::send(std::string text) {
  queued_ = written_ == queued_.size() ? std::move(text) : queued_.substr(written_) + text;
  written_ = 0;
  write_input();
}

void Process::end_input() {
  ends_input_ = true;
  write_input();
}

void Process::write_input() {
  if (written_ < queued_.size()) {
    const ssize_t size = ::write(input_.get(), queued_.data() + written_, queued_.size() - written_);
    if (size > 0) written_ += static_cast<size_t>(size);
  }
  if (ends_input_ && written_ == queued_.size()) input_.close();
}

bool Process::ignored_input() const {
  int unread = 0;
  return ::ioctl(unread_input_.get(), FIONREAD, &unread) == 0 && static_cast<size_t>(unread) >= written_;
}

void Process::wait() {
  const bool has_input = written_ < queued_.size();
  if (output_ended() && !has_input) {
    // A process closes its pipes an instant before it can be waited for.
    std::this_thread::sleep_for(exit_pause_);
    exit_pause_ = std::min<std::chrono::microseconds>(exit_pause_ * 2, tick);
    return;
  }
  std::array<pollfd, 3> watched{{{readers_[0].ended ? -1 : readers_[0].pipe.get(), POLLIN, 0},
                                 {readers_[1].ended ? -1 : readers_[1].pipe.get(), POLLIN, 0},
                                 {has_input ? input_.get() : -1, POLLOUT, 0}}};
  ::poll(watched.data(), watched.size(), static_cast<int>(tick.count()));
  if (watched[2].revents != 0) write_input();
}

void Process::read(Stream stream, const TextSink& sink) {
  Reader& reader = readers_.at(static_cast<size_t>(stream));
  std::array<char, 65536> buffer;
  for (size_t total = 0; !reader.ended && total < largest_pipe;) {
    const ssize_t size = ::read(reader.pipe.get(), buffer.data(), buffer.size());
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (size <= 0) {
      reader.ended = true;
      return;
    }
    sink({buffer.data(), static_cast<size_t>(size)});
    total += static_cast<size_t>(size);
  }
}

/// It leaves the child unreaped, so that the id of its group cannot yet pass to a stranger.
bool Process::has_exited() const {
  siginfo_t child{};
  return ::waitid(P_PID, static_cast<id_t>(pid_), &child, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         child.si_pid != 0;
}

bool Process::finished() {
  if (pid_ == 0) return true;
  if (!exited_at_ && has_exited()) exited_at_ = Clock::now();
  return exited_at_ && (output_ended() || Clock::now() - *exited_at_ > time_to_flush);
}

void Process::stop() {
  if (pid_ == 0) return;
  if (!exited_at_) {
    // A moment to clean up: a `docker run` can stop its container only if it is asked.
    ::kill(-pid_, SIGTERM);
    const Clock::time_point deadline = Clock::now() + time_to_terminate;
    while (!has_exited() && Clock::now() < deadline) std::this_thread::sleep_for(1ms);
    ::kill(pid_, SIGKILL);
  }
  ::kill(-pid_, SIGKILL);
  while (::waitpid(pid_, &status_, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
}

std::optional<int> Process::exit_status() const {
  if (!WIFEXITED(status_)) return std::nullopt;
  return WEXITSTATUS(status_);
}

std::string Process::ending() const {
  if (const std::optional<int> status = exit_status()) {
    return *status == 0 ? "" : fmt::format("exited with status {}", *status);
  }
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status_), ::strsignal(WTERMSIG(status_)));
}

CommandResult run_to_end(const Program& program, Streams streams, double timeout_seconds,
                         const std::function<bool()>& stopped) {
  const Clock::time_point deadline = deadline_after(timeout_seconds);
  Process process(program);
  process.send(std::move(streams.input));
  process.end_input();
  for (bool finished = false; !finished;) {
    if (stopped()) return {.problem = "was interrupted"};
    if (Clock::now() > deadline) return {.problem = timed_out_after(timeout_seconds)};
    process.wait();
    finished = process.finished();
    process.read(Process::Stream::output, streams.output);
    process.read(Process::Stream::errors, streams.errors);
  }
  process.stop();
  return {.status = process.exit_status(), .problem = process.ending()};
}

}  // namespace trodden::runner
