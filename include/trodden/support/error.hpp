#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace trodden {

namespace exit_code {
constexpr int success = 0;
constexpr int regression = 1;
constexpr int usage = 2;
constexpr int agent_error = 3;
constexpr int signal_base = 128;
}  // namespace exit_code

/// A place in a file that a user wrote. Lines count from 1; 0 means the file as a whole.
struct Location {
  std::string file;
  int line = 0;

  /// "file:line", "file", or "".
  std::string text() const;
};

/// The one error mechanism: what went wrong, and what to do next. Uncaught, it exits 2.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string hint = "");
  Error(const Location& where, const std::string& message, std::string hint = "");

  const std::string& hint() const { return hint_; }
  /// The message, and the hint on a line of its own.
  std::string full_text() const;

 private:
  std::string hint_;
};

/// "cannot `action`: " and the text of errno.
Error errno_error(std::string_view action, std::string hint = "");

/// Calls `action`, and gives any Error from it this location.
template <class Action>
auto at_location(const Location& where, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(where, error.what(), error.hint());
  }
}

}  // namespace trodden
