// Text from an agent, a suite or a report file stands only in code spans and fenced blocks.

#include "trodden/report/markdown.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/case_lines.hpp"
#include "report/run_lines.hpp"
#include "trodden/report/escape.hpp"
#include "trodden/report/wording.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {
namespace {

constexpr size_t cases_unfolded = 5;

/// Drops whole lines from the end, before the fence is put round them.
std::string fenced(const Lines& lines, size_t max_bytes) {
  if (lines.empty()) return "";
  std::string text = paint(lines, false);
  std::string block = markdown_block(text, "text");
  while (block.size() > max_bytes && !text.empty()) {
    const size_t kept = std::min(text.size(), max_bytes) * 3 / 4;
    text.erase(text.rfind('\n', kept) + 1);
    if (text.size() > kept) text.clear();
    block = markdown_block(text + "  …", "text");
  }
  return block + "\n";
}

std::string case_section(const check::CaseResult& result, bool open, Detail detail, size_t max_bytes) {
  const std::string figures = case_figures(result);
  return fmt::format(
      "<details{}><summary><b>{}</b> <code>{}</code>{}</summary>\n\n{}</details>\n\n", open ? " open" : "",
      name_of(result.verdict()), markup_text(printable(abbreviated(result.key().text(), 200))),
      figures.empty() ? "" : " · " + figures, fenced(case_body(result, {.detail = detail}), max_bytes));
}

std::string opening_section(const check::Report& report, Detail detail, size_t max_bytes) {
  const bool passed = check::exit_code_of(report) == exit_code::success;
  std::string text = fmt::format("## {} trodden: {}\n\n", passed ? "✅" : "❌", summary_text(report));
  if (const std::string title = run_title(report); !title.empty()) {
    text += markdown_code(abbreviated(title, 200)) + "\n\n";
  }
  text += fenced(remark_lines(report), max_bytes / 8);
  if (const Lines groups = group_lines(report, detail); !groups.empty()) {
    text += "**Changes that several cases share**\n\n" + fenced(groups, max_bytes / 4);
  }
  return text;
}

std::string commands_section(const check::Report& report) {
  std::string commands;
  for (const NextCommand& next : next_commands(report, Reader::anywhere)) {
    commands += next.command + "\n";
  }
  return commands.empty() ? "" : "If the change is intended:\n\n" + markdown_block(commands, "sh");
}

}  // namespace

std::string render_markdown(const check::Report& report, Detail detail, size_t max_bytes) {
  constexpr size_t room_for_last_line = 100;
  const std::string closing = commands_section(report);
  std::string text = opening_section(report, detail, max_bytes);
  const std::vector<const check::CaseResult*> cases = cases_to_show(report, detail);
  for (size_t i = 0; i < cases.size(); ++i) {
    const bool open = i < cases_unfolded && check::fails_run(*cases[i], report);
    const std::string section = case_section(*cases[i], open, detail, max_bytes / 8);
    if (text.size() + section.size() + closing.size() + room_for_last_line > max_bytes) {
      text +=
          fmt::format("… and {}, which the full report shows.\n\n", count_of(cases.size() - i, "more case"));
      break;
    }
    text += section;
  }
  text += closing;
  return text;
}

}  // namespace trodden::report
