#pragma once

#include <termios.h>

#include <optional>

namespace trodden::workflow {

/// Reads single keys from the terminal, and restores it however the program ends.
class Keyboard {
 public:
  /// Throws Error where there is no terminal.
  Keyboard();
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard();

  /// Nothing after a signal, or at the end of input.
  std::optional<char> next_key() const;

 private:
  termios original_{};
};

}  // namespace trodden::workflow
