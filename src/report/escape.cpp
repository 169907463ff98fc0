#include "trodden/report/escape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {
namespace {

bool is_blank(char32_t c) {
  return c == ' ' || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x202F || c == 0x205F ||
         c == 0x3000;
}

/// GitHub obeys `::name` after any blanks at the start of a line.
size_t leading_command(std::string_view line) {
  for (size_t at = 0; at < line.size();) {
    if (line.substr(at).starts_with("::")) return at;
    if (!is_blank(next_code_point(line, at))) break;
  }
  return line.npos;
}

/// GitHub, Azure and TeamCity obey `##[`, `##vso[` and `##teamcity[` anywhere in a line.
bool begins_inline_command(std::string_view text) {
  if (!text.starts_with("##")) return false;
  const auto* end =
      std::find_if(text.begin() + 2, text.end(), [](unsigned char c) { return std::isalpha(c) == 0; });
  return end != text.end() && *end == '[';
}

/// Spells the first character of each command to a CI runner as `colon` or `hash`.
std::string without_commands(std::string text, std::string_view colon, std::string_view hash) {
  if (!contains(text, "::") && !contains(text, "##")) return text;
  std::string inert;
  for (const std::string_view line : split(text, '\n')) {
    const size_t command = leading_command(line);
    for (size_t at = 0; at < line.size(); ++at) {
      if (at == command) {
        inert += colon;
      } else if (begins_inline_command(line.substr(at))) {
        inert += hash;
      } else {
        inert += line[at];
      }
    }
    inert += '\n';
  }
  inert.pop_back();
  return inert;
}

std::string printable_lines(std::string_view text) {
  const auto plain = [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; };
  return std::all_of(text.begin(), text.end(), plain) ? std::string(text) : printable(text, LineBreaks::keep);
}

std::string backticks_beyond(std::string_view text, size_t least) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  std::string backticks(least, '`');
  return backticks;
}

}  // namespace

std::string log_text(std::string_view text) {
  return without_commands(printable_lines(text), "\\u003a", "\\u0023");
}

std::string markup_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable_lines(text)) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += c;
    }
  }
  if (contains(escaped, "\xEF\xBF")) {
    // Valid UTF-8, but not XML.
    escaped = replace_all(replace_all(escaped, "\xEF\xBF\xBE", "\\ufffe"), "\xEF\xBF\xBF", "\\uffff");
  }
  return without_commands(std::move(escaped), "&#58;", "&#35;");
}

std::string markdown_code(std::string_view text) {
  const std::string shown = text.empty() ? " " : log_text(printable(text));
  const std::string ticks = backticks_beyond(shown, 1);
  return fmt::format("{0}{1}{2}{1}{0}", ticks, ticks.size() > 1 ? " " : "", shown);
}

std::string markdown_block(std::string_view text, std::string_view language) {
  const std::string shown = log_text(text);
  return fmt::format("{0}{1}\n{2}{3}{0}\n", backticks_beyond(shown, 3), language, shown,
                     shown.ends_with('\n') ? "" : "\n");
}

}  // namespace trodden::report
