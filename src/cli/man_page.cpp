#include "cli/man_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "trodden/support/text.hpp"

namespace trodden::cli {
namespace {

constexpr std::string_view man_template =
#include "cli/assets/trodden.1.inc"
    ;

/// One line of text. Quotes and dashes stay as typed, so that an example can be copied.
std::string roff_line(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      default: escaped += c;
    }
  }
  return escaped + "\n";
}

std::string man_parameter(const Parameter& parameter) {
  std::string term =
      parameter.short_name.empty() ? parameter.name : parameter.short_name + ", " + parameter.name;
  if (!parameter.value_name.empty()) term += " " + parameter.value_name;
  const std::string choices =
      parameter.choices.empty() ? "" : fmt::format(" ({})", fmt::join(parameter.choices, ", "));
  return ".TP\n.B " + roff_line(term) + roff_line(parameter.help + choices);
}

std::string man_command(const Command& command) {
  std::string text = ".SS " + roff_line("trodden " + command.name) + roff_line(command.summary + ".");
  if (!command.alias.empty()) text += roff_line("Also: trodden " + command.alias);
  text += ".PP\n.RS\n.nf\n";
  for (const std::string_view line : split_lines(command.example)) text += roff_line(line);
  text += ".fi\n.RE\n";
  for (const Parameter& parameter : command.parameters) text += man_parameter(parameter);
  return text;
}

}  // namespace

std::string man_page(const Commands& commands) {
  std::string sections;
  for (const Command& command : commands) sections += man_command(command);
  return replace_all(replace_all(man_template, "%VERSION%", TRODDEN_VERSION), "%COMMANDS%\n", sections);
}

}  // namespace trodden::cli
