#include "report/run_lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/case_lines.hpp"
#include "trodden/report/escape.hpp"
#include "trodden/report/wording.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {
namespace {

using Cases = std::vector<const check::CaseResult*>;

constexpr size_t brief_groups = 10;
constexpr size_t brief_values = 4;
constexpr size_t most_cases_named = 3;

std::string some_ids(const Cases& cases) {
  std::string ids;
  for (size_t i = 0; i < std::min(cases.size(), most_cases_named); ++i) {
    ids += (i > 0 ? ", " : "") + abbreviated(cases[i]->key().id, 60);
  }
  return cases.size() > most_cases_named ? ids + ", …" : ids;
}

/// The cases as arguments of a command, or "" where they are too many or cannot be typed.
std::string case_arguments(const check::Report& report, const Cases& cases) {
  if (cases.size() > most_cases_named) return "";
  std::string arguments;
  for (const check::CaseResult* result : cases) {
    const std::string& id = result->key().id;
    const auto namesakes = std::count_if(report.cases.begin(), report.cases.end(),
                                         [&](const auto& other) { return other.key().id == id; });
    const std::string argument =
        case_argument(namesakes > 1 || id.starts_with('-') ? result->key().text() : id);
    if (argument.empty()) return "";
    arguments += argument;
  }
  return arguments;
}

template <class Predicate>
Cases cases_where(const check::Report& report, Predicate holds) {
  Cases cases;
  for (const check::CaseResult& result : report.cases) {
    if (holds(result)) cases.push_back(&result);
  }
  return cases;
}

/// Both sides are summed over the same cases, so that they compare.
std::string migration_usage(const check::Report& report) {
  Usage before;
  Usage after;
  for (const check::CaseResult& result : report.cases) {
    if (!result.shown.accepted) continue;
    before += result.shown.accepted->usage;
    after += result.shown.usage;
  }
  return usage_change_text(before, after);
}

}  // namespace

std::string run_title(const check::Report& report) {
  if (report.is_migration()) return fmt::format("migrate: {} → {}", report.from_model, report.to_model);
  return report.shard ? fmt::format("shard {} of {}", report.shard->index, report.shard->count) : "";
}

Cases cases_to_show(const check::Report& report, Detail detail) {
  Cases cases = check::worst_first(report);
  if (detail != Detail::verbose) {
    std::erase_if(cases, [&](const auto* result) {
      return result->verdict() == check::Verdict::pass && !check::fails_run(*result, report);
    });
  }
  return cases;
}

std::vector<check::ChangeGroup> shared_changes(const check::Report& report) {
  std::vector<check::ChangeGroup> groups = check::group_changes(report);
  std::erase_if(groups, [](const check::ChangeGroup& group) { return group.cases.size() < 2; });
  return groups;
}

Lines group_values(const check::ChangeGroup& group, Detail detail) {
  const std::vector<check::ChangeGroup::Value>& values = group.values;
  const size_t limit = detail == Detail::brief ? brief_values : values.size();
  Lines lines;
  for (size_t i = 0; i < values.size(); ++i) {
    // The commonest and the rarest: an outlier is at the end.
    if (values.size() > limit + 1 && i == limit / 2) {
      lines.push_back({{"         … " + count_of(values.size() - limit, "more value"), Tone::quiet}});
      i += values.size() - limit;
    }
    const Json& value = values[i].example->after;
    const std::string text = value.is_null() && values.size() == 1 ? "" : to_text(value) + "  ";
    lines.push_back({{fmt::format("    {:>4} × ", values[i].cases.size()), Tone::quiet},
                     {detail == Detail::brief && text.size() > 72 ? abbreviated(text, 70) + "  " : text},
                     {some_ids(values[i].cases), Tone::quiet}});
  }
  return lines;
}

Lines group_lines(const check::Report& report, Detail detail) {
  const std::vector<check::ChangeGroup> groups = shared_changes(report);
  const size_t count = detail == Detail::brief ? std::min(groups.size(), brief_groups) : groups.size();
  Lines lines;
  for (size_t i = 0; i < count; ++i) {
    const check::ChangeGroup& group = groups[i];
    const std::string text =
        count_of(group.cases.size(), "case") + ": " + abbreviated(group.example->summary, 200);
    lines.push_back(change_line(*group.example, group.severity, text));
    append(lines, group_values(group, detail));
  }
  if (count < groups.size()) {
    lines.push_back({{"  … " + count_of(groups.size() - count, "more shared change"), Tone::quiet}});
  }
  return lines;
}

std::vector<Remark> remarks_on(const check::Report& report) {
  std::vector<Remark> remarks;
  if (report.interrupted_by != 0)
    remarks.push_back({"interrupted", "only the cases that finished are shown", true});
  if (report.stopped) remarks.push_back({"stopped", *report.stopped, true});
  if (report.gate)
    remarks.push_back({report.gate->rule + " gate", report.gate->summary, report.gate->suite_is_worse});
  for (const check::Threshold& threshold : report.thresholds) {
    const std::string actual = threshold.actual ? fmt::format("{:.6g}", *threshold.actual) : "not known";
    remarks.push_back({fmt::format("threshold {} {} {} {}", threshold.suite, threshold.metric,
                                   threshold.comparator, threshold.bound),
                       fmt::format("{}, it is {}", threshold.holds ? "holds" : "does not hold", actual),
                       !threshold.holds});
  }
  return remarks;
}

Lines remark_lines(const check::Report& report) {
  Lines lines;
  for (const Remark& remark : remarks_on(report)) {
    lines.push_back({{remark.subject + ": ", remark.fails ? Tone::bad : Tone::good}, {remark.text}});
  }
  for (const std::string& note : report.notes) add_text(lines, {}, note, Tone::plain);
  if (report.is_migration()) add_text(lines, {}, migration_usage(report), Tone::plain);
  return lines;
}

std::string case_argument(const std::string& name) {
  const bool can_be_typed = !name.starts_with('-') && name.size() <= 200 && log_text(printable(name)) == name;
  return can_be_typed ? " " + shell_quote(name) : "";
}

std::string approve_command(const check::Report& report, const std::string& arguments) {
  return fmt::format("trodden approve{}{}", report.is_from_ci() ? " --from report.json" : "", arguments);
}

std::vector<NextCommand> next_commands(const check::Report& report, Reader reader, Detail detail) {
  using check::Verdict;
  const check::Summary summary = check::summarize(report);
  const bool fails = summary.regressions > 0;
  const auto pressing = [&](const auto& result) {
    return fails ? check::fails_run(result, report) : result.verdict() != Verdict::pass;
  };
  const Cases to_look_at =
      cases_where(report, [&](const auto& r) { return pressing(r) && r.verdict() != Verdict::missing; });
  const Cases to_accept = cases_where(report, [&](const auto& r) {
    return pressing(r) && check::is_approvable(r.shown) && r.verdict() != Verdict::flaky;
  });
  const bool only_drifted = std::all_of(to_accept.begin(), to_accept.end(), [](const auto* result) {
    return result->verdict() == Verdict::drifted;
  });
  std::string accepted = case_arguments(report, to_accept);
  if (accepted.empty() && only_drifted) accepted = " --only expected";

  std::vector<NextCommand> next;
  if (reader == Reader::here) {
    if (!to_look_at.empty() && detail == Detail::brief) {
      next.push_back({"look", "trodden diff" + case_arguments(report, to_look_at)});
    }
    if (to_accept.size() > most_cases_named) next.push_back({"review", "trodden review"});
    if (!to_accept.empty()) next.push_back({"accept", "trodden approve" + accepted});
    if (!to_accept.empty() && report.is_from_ci())
      next.push_back({"from CI", approve_command(report, accepted)});
  } else if (!to_accept.empty()) {
    next.push_back({"accept", approve_command(report, accepted)});
  }
  if (summary.stale > 0)
    next.push_back({"refresh", "trodden run --replay-or-live", NextCommand::Needs::agent});
  if (summary.missing > 0) next.push_back({"prune", "trodden baseline prune", NextCommand::Needs::project});
  return next;
}

}  // namespace trodden::report
