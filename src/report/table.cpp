#include "trodden/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/case_lines.hpp"
#include "report/run_lines.hpp"
#include "trodden/report/wording.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {
namespace {

constexpr size_t cases_in_detail = 20;
constexpr size_t cases_in_one_line = 100;
constexpr size_t verdict_width = 11;
constexpr int heading_width = 73;

Line verdict_and_name(const check::CaseResult& result) {
  return {{padded(name_of(result.verdict()), verdict_width), tone_of(result.verdict())},
          {result.key().text(), Tone::strong}};
}

Line case_heading(const check::CaseResult& result, const Style& style) {
  Line line = verdict_and_name(result);
  if (const std::string figures = case_figures(result); !figures.empty()) {
    const size_t used = verdict_width + display_width(result.key().text()) + display_width(figures);
    const auto width = static_cast<size_t>(std::clamp(style.width, 0, heading_width));
    line.push_back({std::string(std::max(width, used + 2) - used, ' ') + figures, Tone::quiet});
  }
  return line;
}

Lines closing_lines(const check::Report& report, const Style& style) {
  Lines lines;
  if (Lines groups = group_lines(report, style.detail); !groups.empty()) {
    lines.push_back({{"Changes that several cases share", Tone::strong}});
    append(lines, std::move(groups));
    lines.emplace_back();
  }
  append(lines, remark_lines(report));
  lines.push_back(
      {{summary_text(report), check::exit_code_of(report) == exit_code::success ? Tone::good : Tone::bad}});
  for (const NextCommand& next : next_commands(report, Reader::here, style.detail)) {
    std::string command = next.command;
    if (next.needs != NextCommand::Needs::nothing) command += style.project_words;
    if (next.needs == NextCommand::Needs::agent) command += style.agent_words;
    lines.push_back({{fmt::format("  {:<9}", next.purpose + ":"), Tone::quiet}, {command}});
  }
  return lines;
}

}  // namespace

std::string render_case(const check::CaseResult& result, const Style& style) {
  return paint({case_heading(result, style)}, style.colour) + paint(case_body(result, style), style.colour);
}

std::string render_table(const check::Report& report, const Style& style) {
  std::string text;
  if (const std::string title = run_title(report); !title.empty()) {
    text += paint({Line{{title, Tone::strong}}, Line()}, style.colour);
  }
  const std::vector<const check::CaseResult*> cases = cases_to_show(report, style.detail);
  const size_t detailed =
      style.detail == Detail::brief ? std::min(cases.size(), cases_in_detail) : cases.size();
  const size_t named = std::min(cases.size(), detailed + cases_in_one_line);
  for (size_t i = 0; i < detailed; ++i) text += render_case(*cases[i], style) + "\n";

  Lines lines;
  for (size_t i = detailed; i < named; ++i) {
    lines.push_back(verdict_and_name(*cases[i]));
    lines.back().push_back({"  " + abbreviated(headline(*cases[i]), 100)});
  }
  if (named < cases.size())
    lines.push_back({{"… " + count_of(cases.size() - named, "more case"), Tone::quiet}});
  if (!lines.empty()) lines.emplace_back();
  append(lines, closing_lines(report, style));
  text += paint(lines, style.colour);
  return text;
}

}  // namespace trodden::report
