#include "report/html_report.hpp"

#include <fmt/format.h>

#include <map>

#include "report/html.hpp"
#include "report/html_case.hpp"
#include "report/run_lines.hpp"
#include "trodden/check/overview.hpp"
#include "trodden/report/escape.hpp"
#include "trodden/report/wording.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {
namespace {

constexpr size_t cases_open_at_first = 3;
constexpr size_t groups_shown_at_first = 6;
constexpr size_t most_values_on_page = 100;
constexpr size_t value_characters_on_page = 240;

/// The worst verdict first.
using VerdictCounts = std::map<check::Verdict, size_t, std::greater<>>;

std::string verdict_bar(const VerdictCounts& counts, size_t total) {
  std::string boxes;
  double x = 0;
  for (const auto& [verdict, count] : counts) {
    const double width = 100 * static_cast<double>(count) / static_cast<double>(total);
    boxes += fmt::format(R"(<rect x="{:.2f}%" width="{:.2f}%" height="14" class="{}"/>)", x, width,
                         html::class_of(tone_of(verdict)));
    x += width;
  }
  return R"(<svg class="verdicts" aria-hidden="true">)" + boxes + "</svg>\n";
}

/// The total, and how far the cases that carry their baseline moved it.
template <class Number>
std::string usage_tile(const check::Report& report, std::string_view label, std::optional<Number> total,
                       std::optional<Number> Usage::*figure, std::string (*text_of)(Number)) {
  if (!total) return "";
  double growth = 0;
  for (const check::CaseResult& result : report.cases) {
    if (!result.shown.accepted || !(result.shown.accepted->usage.*figure) || !(result.shown.usage.*figure))
      continue;
    growth += static_cast<double>(*(result.shown.usage.*figure)) -
              static_cast<double>(*(result.shown.accepted->usage.*figure));
  }
  const auto size = static_cast<Number>(std::min(std::abs(growth), 1e18));
  return html::tile(
      label, text_of(*total),
      size > 0 ? fmt::format("{}{} in changed cases", growth > 0 ? "+" : "−", text_of(size)) : "");
}

std::string overview(const check::Report& report, const VerdictCounts& counts) {
  const check::Summary summary = check::summarize(report);
  const bool passed = check::exit_code_of(report) == exit_code::success;
  std::string text =
      fmt::format(R"(<p class="status">{}<span class="quiet">{}</span></p><h1>{}</h1>)",
                  html::badge(passed ? "Run passed" : "Run failed", passed ? Tone::good : Tone::bad),
                  markup_text(run_title(report)), summary_text(report));
  text += verdict_bar(counts, report.cases.size()) + R"(<dl class="tiles">)";
  text +=
      html::tile("Cases", std::to_string(summary.total),
                 summary.regressions > 0 ? fmt::format("{} failing", summary.regressions) : "none failing");
  text += html::tile("Mean stability", std::to_string(summary.mean_stability), "of 100");
  text += usage_tile(report, "Tokens", summary.usage.total_tokens, &Usage::total_tokens, tokens_text);
  text += usage_tile(report, "Cost", summary.usage.cost_usd, &Usage::cost_usd, cost_text);
  text += "</dl>\n" + html::block(remark_lines(report));
  for (const NextCommand& next : next_commands(report, Reader::anywhere)) {
    text += html::command(next.purpose, next.command);
  }
  return text;
}

std::string group_details(const check::ChangeGroup& group, const check::Report& report) {
  const std::string& id = group.example->id;
  Lines values =
      group_values(group, group.values.size() > most_values_on_page ? Detail::brief : Detail::full);
  shorten(values, value_characters_on_page);
  return fmt::format(
      R"(<details class="group"><summary>{0}<b>{1}</b><span class="headline">{2}</span>)"
      R"(<code class="quiet">{3}</code></summary><div>{4}<p><button type="button" data-change="{3}" )"
      R"(aria-pressed="false">Only these cases</button></p>{5}</div></details>)"
      "\n",
      html::badge(name_of(group.severity), tone_of(group.severity)), count_of(group.cases.size(), "case"),
      markup_text(abbreviated(group.example->summary, 200)), markup_text(id), html::block(values),
      html::command("accept", approve_command(report, " --change " + shell_quote(id))));
}

std::string groups_section(const check::Report& report) {
  const std::vector<check::ChangeGroup> groups = shared_changes(report);
  if (groups.empty()) return "";
  std::string text = "<h2>Changes that several cases share</h2>\n<div class=\"list\">";
  for (size_t i = 0; i < groups.size(); ++i) {
    if (i == groups_shown_at_first) {
      text += fmt::format(R"(<details><summary class="quiet">{}</summary>)",
                          count_of(groups.size() - i, "more change"));
    }
    text += group_details(groups[i], report);
  }
  return text + (groups.size() > groups_shown_at_first ? "</details></div>\n" : "</div>\n");
}

std::string filters(const VerdictCounts& counts) {
  std::string text = R"(<div class="filters"><h2>Cases</h2>)";
  for (const auto& [verdict, count] : counts) {
    text +=
        fmt::format(R"(<button type="button" data-filter="{0}" aria-pressed="false">{0} <b>{1}</b></button>)",
                    name_of(verdict), count);
  }
  return text +
         R"(<span id="shown" class="quiet" role="status"></span>)"
         R"(<input id="search" type="search" placeholder="Search  /" aria-label="Search the cases"></div>)";
}

}  // namespace

std::string render_html(const check::Report& report) {
  VerdictCounts counts;
  for (const check::CaseResult& result : report.cases) ++counts[result.verdict()];
  std::string body =
      overview(report, counts) + groups_section(report) + filters(counts) + "\n<div class=\"list\">\n";
  size_t position = 0;
  for (const check::CaseResult* result : check::worst_first(report)) {
    const std::string argument = case_argument(result->key().text());
    const bool approvable = check::is_approvable(result->shown) && result->verdict() != check::Verdict::pass;
    body +=
        html::case_details(*result, approvable && !argument.empty() ? approve_command(report, argument) : "",
                           position++ < cases_open_at_first && check::fails_run(*result, report));
  }
  body += "</div>\n";
  return html::page("trodden: " + summary_text(report), body);
}

}  // namespace trodden::report
