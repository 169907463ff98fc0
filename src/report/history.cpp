#include "trodden/report/history.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/case_lines.hpp"
#include "report/history_json.hpp"
#include "report/rows.hpp"
#include "report/run_page.hpp"
#include "trodden/check/result_to_json.hpp"
#include "trodden/check/verdict.hpp"
#include "trodden/report/escape.hpp"
#include "trodden/report/table.hpp"
#include "trodden/report/wording.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {
namespace {

constexpr size_t widest_history_cell = 48;
constexpr size_t brief_fact_characters = 400;

std::string history_json_text(const Json& value) {
  return log_text(to_pretty_text(value, {"format", "id", "suite", "case", "type", "name"}));
}

std::string local_time(int64_t time_ms) {
  return fmt::format("{:%F %R}", fmt::localtime(static_cast<std::time_t>(time_ms / 1000)));
}

/// The first row is the heading. Columns from `first_figure` on are aligned right, and those with
/// nothing in them are left out.
Lines in_columns(Lines rows, size_t first_figure) {
  for (size_t column = 0; column < rows.front().size(); ++column) {
    size_t width = 0;
    bool used = false;
    for (Line& row : rows) {
      std::string& text = row[column].text = abbreviated(printable(row[column].text), widest_history_cell);
      width = std::max(width, display_width(text));
      used = used || (&row != rows.data() && !text.empty());
    }
    for (Line& row : rows) {
      std::string& text = row[column].text;
      const std::string fill(width - display_width(text), ' ');
      text = used ? (column < first_figure ? text + fill : fill + text) + "  " : "";
    }
  }
  for (Span& heading : rows.front()) heading.tone = Tone::quiet;
  for (Line& row : rows) {
    while (trim(row.back().text).empty() && row.size() > 1) row.pop_back();
    row.back().text.erase(row.back().text.find_last_not_of(' ') + 1);
  }
  return rows;
}

Span tokens_cell(const Usage& usage) { return {usage.total_tokens ? tokens_text(*usage.total_tokens) : ""}; }
Span cost_cell(const Usage& usage) { return {usage.cost_usd ? cost_text(*usage.cost_usd) : ""}; }

Span verdict_cell(const store::RunSummary& run) {
  return run.verdict ? Span{std::string(name_of(*run.verdict)), tone_of(*run.verdict)} : Span{};
}

std::vector<std::pair<std::string, std::string>> facts_of_run(const store::RunSummary& run) {
  std::vector<std::pair<std::string, std::string>> facts{{"id", run.id},
                                                         {"verdict", verdict_cell(run).text},
                                                         {"started", local_time(run.time_ms)},
                                                         {"stored by", run.command},
                                                         {"framework", run.framework},
                                                         {"model", run.model},
                                                         {"tags", fmt::to_string(fmt::join(run.tags, ", "))},
                                                         {"steps", std::to_string(run.steps)}};
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

std::string annotation_text(const store::Annotation& annotation) {
  if (!annotation.passed) return annotation.note;
  return (*annotation.passed ? "pass" : "fail") + (annotation.note.empty() ? "" : ": " + annotation.note);
}

Lines stored_run_lines(const store::StoredRun& run, const Style& style) {
  const bool with_steps = style.detail == Detail::verbose;
  Lines lines = {{{run.summary.key.text(), Tone::strong}}};
  const auto add_fact = [&](const std::string& name, const std::string& text) {
    if (text.empty()) return;
    lines.push_back({{"  " + padded(name, 11), Tone::quiet},
                     {with_steps ? text : abbreviated(text, brief_fact_characters)}});
  };
  for (const auto& [name, text] : facts_of_run(run.summary)) add_fact(name, text);
  add_fact("usage", usage_text(run.summary.usage));
  add_fact("input", as_text(run.result.input));
  if (with_steps) {
    // Steps are numbered as in the run alone, since those are the numbers that `annotate` takes.
    append(lines, step_lines({{.trajectory = run.result.trajectory}}, style));
  } else {
    add_fact("answer", as_text(run.result.trajectory->answer));
  }
  const check::CaseResult judged = check::case_of(run.result);
  append(lines, reason_lines(judged, style.detail));
  append(lines, change_lines(run.result, style.detail));
  append(lines, log_lines(judged, style.detail));
  for (const store::Annotation& annotation : run.annotations) {
    const std::string place = annotation.step ? fmt::format("step {}", *annotation.step) : "the run";
    lines.push_back({{fmt::format("  note on {}: ", place), Tone::quiet},
                     {annotation_text(annotation), annotation.passed == false ? Tone::bad : Tone::plain}});
  }
  return lines;
}

void add_tallies(Lines& lines, const std::string& heading, const std::vector<store::Tally>& tallies) {
  const auto named = [](const store::Tally& tally) { return !tally.name.empty(); };
  if (std::none_of(tallies.begin(), tallies.end(), named)) return;
  Lines rows = {{{heading}, {"runs"}, {"failing"}, {"tokens"}, {"cost"}, {"cost a run"}}};
  for (const store::Tally& tally : tallies) {
    const std::optional<double> cost = tally.usage.cost_usd;
    rows.push_back({{named(tally) ? tally.name : "(none)"},
                    {std::to_string(tally.runs)},
                    {std::to_string(tally.failing)},
                    tokens_cell(tally.usage),
                    cost_cell(tally.usage),
                    {cost ? cost_text(*cost / static_cast<double>(tally.priced)) : ""}});
  }
  lines.emplace_back();
  append(lines, in_columns(std::move(rows), 1));
}

void add_flakiest(Lines& lines, const std::vector<store::Flakiness>& cases) {
  if (cases.empty()) return;
  Lines rows = {{{"flakiest case"}, {"runs"}, {"failing"}, {"flips"}}};
  for (const store::Flakiness& flaky : cases) {
    rows.push_back({{flaky.key.text()},
                    {std::to_string(flaky.runs)},
                    {std::to_string(flaky.failing)},
                    {std::to_string(flaky.flips)}});
  }
  lines.emplace_back();
  append(lines, in_columns(std::move(rows), 1));
}

}  // namespace

std::string render_log(const std::vector<store::RunSummary>& runs, Format format, const Style& style) {
  if (format == Format::json) {
    Json listed = Json::array();
    for (const store::RunSummary& run : runs) listed.push_back(run_summary_json(run));
    return history_json_text({{"format", check::report_format}, {"runs", std::move(listed)}});
  }
  if (runs.empty()) return "";
  Lines rows = {{{"id"},
                 {"started"},
                 {"by"},
                 {"verdict"},
                 {"case"},
                 {"framework"},
                 {"model"},
                 {"steps"},
                 {"tokens"},
                 {"cost"},
                 {""}}};
  for (const store::RunSummary& run : runs) {
    rows.push_back({{run.id, Tone::strong},
                    {local_time(run.time_ms)},
                    {run.command},
                    verdict_cell(run),
                    {run.key.text()},
                    {run.framework},
                    {run.model},
                    {std::to_string(run.steps)},
                    tokens_cell(run.usage),
                    cost_cell(run.usage),
                    {run.annotated ? "annotated" : "", Tone::quiet}});
  }
  return paint(in_columns(std::move(rows), 7), style.colour);
}

std::string render_stored_run(const store::StoredRun& run, Format format, const Style& style) {
  if (format == Format::json) return history_json_text(stored_run_json(run));
  if (format != Format::html) return paint(stored_run_lines(run, style), style.colour);
  RunNotes notes{.facts = facts_of_run(run.summary)};
  for (const store::Annotation& annotation : run.annotations) {
    notes.annotations.push_back({annotation.step, annotation_text(annotation)});
  }
  return render_run_page(run.result, notes);
}

std::string render_statistics(const store::Statistics& statistics, int days, Format format,
                              const Style& style) {
  if (format == Format::json) return history_json_text(statistics_json(statistics, days));
  const store::Tally& total = statistics.total;
  std::string totals =
      fmt::format("{} in the last {} · {} failing · {}", count_of(static_cast<size_t>(total.runs), "run"),
                  count_of(static_cast<size_t>(days), "day"), total.failing,
                  count_of(static_cast<size_t>(total.steps), "step"));
  if (const std::string usage = usage_text(total.usage); !usage.empty()) totals += " · " + usage;
  Lines lines = {{{totals, Tone::strong}}};
  if (total.priced > 0 && total.priced < total.runs) {
    lines.push_back(
        {{fmt::format("Costs cover the {} of {} runs whose cost is known.", total.priced, total.runs)}});
  }
  add_tallies(lines, "model", statistics.by_model);
  add_tallies(lines, "framework", statistics.by_framework);
  add_tallies(lines, "suite", statistics.by_suite);
  add_flakiest(lines, statistics.flakiest);
  add_tallies(lines, "dearest case", statistics.dearest);
  return paint(lines, style.colour);
}

std::string render_run_pair(const check::Report& compared, const store::RunSummary& first,
                            const store::RunSummary& second, Format format, const Style& style) {
  const check::CaseResult& result = compared.cases.at(0);
  if (format == Format::json) {
    Json report = check::header_json(compared);
    report["cases"].push_back(check::to_json(result));
    report["between"] = {{"first", run_summary_json(first)},
                         {"second", run_summary_json(second)},
                         {"deltas", deltas_json(first, second)}};
    return log_text(to_pretty_text(report, {"format", "summary"}));
  }
  if (format != Format::table) return render(compared, format, style);
  const Lines heading = {
      {{fmt::format("{} → {}", first.id, second.id), Tone::strong},
       {fmt::format("  steps {} → {} ({:+})", first.steps, second.steps, second.steps - first.steps)}}};
  return paint(heading, style.colour) + render_case(result, style);
}

}  // namespace trodden::report
