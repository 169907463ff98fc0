#include "trodden/runner/command.hpp"

#include <fmt/format.h>

#include "runner/process/log_tail.hpp"
#include "runner/process/process.hpp"
#include "trodden/support/interrupt.hpp"

namespace trodden::runner {

CommandResult run_command(const Command& command) {
  constexpr size_t max_output_bytes = size_t{256} << 20;
  if (command.arguments.empty()) throw Error("the command is empty");
  Program program{.arguments = command.arguments, .environment = command.env, .folder = command.folder};
  program.environment.merge(current_environment());
  program.file = find_program(command.arguments.front(), command.folder, program.environment);

  std::string output;
  LogTail errors;
  const auto too_long = [&] { return output.size() > max_output_bytes; };
  // A command that starts after a signal is part of winding up, and is left to finish.
  const int earlier_signal = interrupt::signal_number();
  CommandResult result = run_to_end(
      program,
      {command.input, [&](std::string_view text) { output += text; },
       [&](std::string_view text) { errors.append(text); }},
      command.timeout_seconds, [&] { return too_long() || interrupt::signal_number() != earlier_signal; });
  if (too_long()) return {.problem = fmt::format("printed more than {} MiB", max_output_bytes >> 20)};
  result.output = std::move(output);
  result.error_tail = errors.text();
  return result;
}

}  // namespace trodden::runner
