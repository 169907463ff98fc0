#include "compare/rules/context.hpp"

#include <algorithm>

#include "trodden/values/results.hpp"

namespace trodden::compare {

const std::vector<Invariants::Uses>& Invariants::uses() const {
  while (uses_.size() < variants_.size()) {
    const Variant& variant = variants_[uses_.size()];
    const Trajectory& trajectory = variant.trajectory;
    Uses& recording = uses_.emplace_back();
    for (size_t i = 0; i < trajectory.steps.size(); ++i) {
      if (trajectory.steps[i].kind != StepKind::tool_call) continue;
      const Action action = classified(trajectory, i, rules_);
      if (action.role == Role::ignored) continue;
      if (action.role != Role::write && std::ranges::count(variant.occasional, action.name()) > 0) continue;
      Use& use = recording[action.name()];
      if (action.role == Role::write) {
        use.tried_write = true;
        if (!action.failed) use.last_write = i;
      } else {
        use.first_look_up = use.first_look_up.value_or(i);
        use.failed_or_empty = use.failed_or_empty || action.failed || values::returned_nothing(*action.step);
      }
    }
  }
  return uses_;
}

Invariants::Use Invariants::use_in(const Uses& recording, const std::string& tool) {
  return recording.contains(tool) ? recording.at(tool) : Use();
}

bool Invariants::always_called_a_tool() const {
  return std::ranges::none_of(uses(), [](const Uses& recording) { return recording.empty(); });
}

bool Invariants::ever_tried_write(const std::string& tool) const {
  return std::ranges::any_of(uses(),
                             [&](const Uses& recording) { return use_in(recording, tool).tried_write; });
}

bool Invariants::always_came_before(const std::string& look_up, const std::string& write) const {
  return std::ranges::all_of(uses(), [&](const Uses& recording) {
    const std::optional<size_t> written = use_in(recording, write).last_write;
    return !written || use_in(recording, look_up).first_look_up.value_or(*written) < *written;
  });
}

bool Invariants::always_worked(const std::string& look_up) const {
  return std::ranges::none_of(
      uses(), [&](const Uses& recording) { return use_in(recording, look_up).failed_or_empty; });
}

}  // namespace trodden::compare
