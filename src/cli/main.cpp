#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>

#include "cli/parser.hpp"
#include "trodden/support/interrupt.hpp"

namespace {

using namespace trodden;

/// A file that took the number of a closed stdout would have the report written into it.
void occupy_closed_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

int dispatch(std::vector<std::string> words, workflow::Console& console) {
  try {
    const cli::Commands commands = cli::all_commands();
    const cli::Invocation invocation = cli::parse(std::move(words), commands);
    if (invocation.command != nullptr) return invocation.command->action(invocation.arguments, console);
    console.write(invocation.text);
    return exit_code::success;
  } catch (const Error& error) {
    console.inform("error: " + error.full_text());
  } catch (const std::bad_alloc&) {
    console.inform("error: out of memory");
  } catch (const std::exception& error) {
    console.inform(std::string("error: ") + error.what());
  }
  return exit_code::usage;
}

}  // namespace

int main(int argc, char** argv) {
  occupy_closed_streams();
  std::signal(SIGPIPE, SIG_IGN);
  workflow::Console console;
  const int code = dispatch({argv + 1, argv + argc}, console);
  const int signal = interrupt::signal_number();
  return signal != 0 ? exit_code::signal_base + signal : code;
}
