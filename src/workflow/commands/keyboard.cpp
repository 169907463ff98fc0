#include "workflow/commands/keyboard.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "trodden/support/error.hpp"
#include "trodden/support/interrupt.hpp"

namespace trodden::workflow {

Keyboard::Keyboard() {
  if (::tcgetattr(STDIN_FILENO, &original_) != 0) {
    throw Error("`trodden review` needs a terminal",
                "In a script, use `trodden diff` and `trodden approve`.");
  }
  interrupt::watch();
  termios single_keys = original_;
  single_keys.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  single_keys.c_cc[VMIN] = 1;
  single_keys.c_cc[VTIME] = 0;
  // Either would leave the shell with a terminal that does not echo.
  single_keys.c_cc[VQUIT] = _POSIX_VDISABLE;
  single_keys.c_cc[VSUSP] = _POSIX_VDISABLE;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &single_keys);
}

Keyboard::~Keyboard() { ::tcsetattr(STDIN_FILENO, TCSANOW, &original_); }

std::optional<char> Keyboard::next_key() const {
  while (interrupt::signal_number() == 0) {
    std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN, 0}, {interrupt::descriptor(), POLLIN, 0}}};
    if (::poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR) throw errno_error("wait for a key");
    if (watched[0].revents == 0) continue;
    char key = 0;
    if (::read(STDIN_FILENO, &key, 1) != 1 || static_cast<cc_t>(key) == original_.c_cc[VEOF]) break;
    if (key != '\x1b') return key;
    // An arrow key arrives as ESC [ A, whose last byte must not be taken for a choice.
    ::tcflush(STDIN_FILENO, TCIFLUSH);
  }
  return std::nullopt;
}

}  // namespace trodden::workflow
