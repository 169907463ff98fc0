#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "compare/scene.hpp"

namespace trodden::compare {
namespace {

bool is_turn(const Action& action) {
  return action.step->kind == StepKind::handoff || action.step->kind == StepKind::route;
}

/// The rows whose order may matter, in the order recorded.
std::vector<const Row*> ordered_rows(const Scene& scene) {
  std::vector<const Row*> rows;
  for (const Action& action : scene.sides.before()) {
    const Row& row = scene.alignment.rows()[scene.alignment.row_of_recorded(action)];
    if (row.after == nullptr || action.step->kind == StepKind::file) continue;
    if (is_turn(action) || (action.took_effect() && row.after->took_effect())) rows.push_back(&row);
  }
  return rows;
}

/// Handoffs and routes all steer the one conversation.
std::vector<Hash> things_touched(const Action& action) {
  return is_turn(action) ? std::vector<Hash>{0} : targets_of(action);
}

Change overtook(const Action& action, const Action& other) {
  return {
      .kind = is_turn(action) ? fmt::format("{}_reordered", name_of(action.step->kind)) : "write_reordered",
      .severity = Severity::suspicious,
      .tool = action.name(),
      .summary = fmt::format("{} now comes in another order", action.name()),
      .detail = fmt::format("it comes before {}, which it followed", other.name())};
}

}  // namespace

Findings order_changes(const Scene& scene) {
  const std::vector<const Row*> rows = ordered_rows(scene);
  const auto runs_earlier = [](const Row* a, const Row* b) { return a->after->rank < b->after->rank; };
  Findings findings;
  if (std::is_sorted(rows.begin(), rows.end(), runs_earlier)) return findings;

  // For each thing: of the rows recorded earlier, the one that the run makes last.
  std::unordered_map<Hash, const Row*> last_on;
  auto earlier = rows.begin();
  for (const Row* row : rows) {
    for (; (*earlier)->before->rank < row->before->rank; ++earlier) {
      for (const Hash thing : things_touched(*(*earlier)->before)) {
        const Row*& last = last_on[thing];
        if (last == nullptr || runs_earlier(last, *earlier)) last = *earlier;
      }
    }
    for (const Hash thing : things_touched(*row->before)) {
      const auto last = last_on.find(thing);
      if (last == last_on.end() || !runs_earlier(row, last->second)) continue;
      findings[scene.alignment.row_of_run(*row->after)].push_back(
          overtook(*row->after, *last->second->after));
      findings.try_emplace(scene.alignment.row_of_run(*last->second->after));
      break;
    }
  }
  return findings;
}

}  // namespace trodden::compare
