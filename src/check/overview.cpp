#include "trodden/check/overview.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "trodden/check/verdict.hpp"

namespace trodden::check {
namespace {

size_t& counter_for(Verdict verdict, Summary& summary) {
  switch (verdict) {
    case Verdict::pass: return summary.passed;
    case Verdict::drifted: return summary.drifted;
    case Verdict::new_case: return summary.new_cases;
    case Verdict::missing: return summary.missing;
    case Verdict::regressed: return summary.regressed;
    case Verdict::flaky: return summary.flaky;
    case Verdict::failed: return summary.failed;
    case Verdict::stale: return summary.stale;
    default: return summary.errors;
  }
}

void list_once(std::vector<const CaseResult*>& cases, const CaseResult& result) {
  if (cases.empty() || cases.back() != &result) cases.push_back(&result);
}

/// The item that `name` stands for, appended at its first mention.
template <class Item>
Item& item_named(const std::string& name, std::vector<Item>& items,
                 std::map<std::string, size_t>& positions) {
  const auto [position, added] = positions.emplace(name, items.size());
  if (added) items.emplace_back();
  return items[position->second];
}

}  // namespace

Summary summarize(const Report& report) {
  Summary summary;
  summary.total = report.cases.size();
  double stability = 0;
  int compared = 0;
  bool every_cost_known = true;
  for (const CaseResult& result : report.cases) {
    ++counter_for(result.verdict(), summary);
    const compare::Severity severity = result.shown.comparison.severity();
    if (severity == compare::Severity::suspicious) ++summary.suspicious;
    if (severity == compare::Severity::expected) ++summary.expected;
    if (fails_run(result, report)) ++summary.regressions;
    if (result.verdict() != Verdict::new_case) {
      stability += result.shown.comparison.stability;
      ++compared;
    }
    summary.usage += result.shown.usage;
    if (result.shown.usage.total_tokens && !result.shown.usage.cost_usd) every_cost_known = false;
  }
  if (compared > 0) summary.mean_stability = static_cast<int>(std::lround(stability / compared));
  if (!every_cost_known) summary.usage.cost_usd.reset();
  return summary;
}

std::vector<const CaseResult*> worst_first(const Report& report) {
  using Rank = std::tuple<bool, bool, Verdict>;
  std::vector<std::pair<Rank, const CaseResult*>> ranked;
  for (const CaseResult& result : report.cases) {
    const bool suspicious = result.shown.comparison.severity() == compare::Severity::suspicious;
    ranked.emplace_back(Rank{fails_run(result, report), suspicious, result.verdict()}, &result);
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<const CaseResult*> ordered;
  ordered.reserve(ranked.size());
  for (const auto& entry : ranked) ordered.push_back(entry.second);
  return ordered;
}

std::vector<ChangeGroup> group_changes(const Report& report) {
  std::vector<ChangeGroup> groups;
  std::map<std::string, size_t> group_positions;
  std::map<std::string, std::map<std::string, size_t>> value_positions;
  for (const CaseResult& result : report.cases) {
    for (const compare::Change& change : result.shown.comparison.changes) {
      ChangeGroup& group = item_named(change.id, groups, group_positions);
      if (group.example == nullptr || change.severity > group.severity) {
        group.example = &change;
        group.severity = change.severity;
      }
      list_once(group.cases, result);
      ChangeGroup::Value& value = item_named(to_text(change.after), group.values, value_positions[change.id]);
      if (value.example == nullptr) value.example = &change;
      list_once(value.cases, result);
    }
  }

  const auto commoner = [](const auto& a, const auto& b) { return a.cases.size() > b.cases.size(); };
  for (ChangeGroup& group : groups) std::stable_sort(group.values.begin(), group.values.end(), commoner);
  std::stable_sort(groups.begin(), groups.end(), [&](const ChangeGroup& a, const ChangeGroup& b) {
    return a.severity != b.severity ? a.severity > b.severity : commoner(a, b);
  });
  return groups;
}

}  // namespace trodden::check
