#include "compare/rules/guards.hpp"

#include <algorithm>
#include <unordered_map>

#include "compare/tool_names.hpp"
#include "trodden/values/times.hpp"

namespace trodden::compare {
namespace {

bool may_be_check(const Action& action) {
  if (action.failed || !action.is_look_up()) return false;
  return action.role == Role::check || (action.source == EffectSource::name && action.step->result &&
                                        named_as(action.name()) != NamedAs::computation);
}

/// What ties a check to a write: an id, or the time that is asked about and then booked.
std::vector<Hash> subjects_of(const Action& action) {
  std::vector<Hash> subjects = targets_of(action);
  for_each_leaf(*action.args, [&](std::string_view /*key*/, const Json& leaf) {
    if (leaf.is_string() && values::is_time(leaf.get_ref<const std::string&>()))
      subjects.push_back(hash_json(leaf));
  });
  return subjects;
}

void keep_earlier(const Row*& kept, const Row* other) {
  if (kept == nullptr || (other != nullptr && other->after->rank < kept->after->rank)) kept = other;
}

bool shares_any(const std::vector<Hash>& subjects, const Hashes& others) {
  return std::any_of(subjects.begin(), subjects.end(),
                     [&](Hash subject) { return others.contains(subject); });
}

/// The recorded writes after some point, gathered from the last one backwards.
class LaterWrites {
 public:
  explicit LaterWrites(const std::vector<Action>& actions) : actions_(actions) {}

  void add(const Row& write) {
    if (first_ == nullptr) find_what_is_checked();
    const std::vector<Hash> subjects = subjects_of(*write.before);
    keep_earlier(first_, &write);
    if (!shares_any(subjects, checked_)) keep_earlier(first_unchecked_, &write);
    if (!shares_any(subjects, looked_up_)) keep_earlier(first_not_looked_up_, &write);
    for (const Hash subject : subjects) keep_earlier(first_to_[subject], &write);
    nearest_subjects_ = Hashes(subjects.begin(), subjects.end());
  }

  std::optional<Guard> guard_of(const Action& check) {
    if (first_ == nullptr) return std::nullopt;
    const bool is_named = check.role == Role::check;
    const std::vector<Hash> subjects = subjects_of(check);
    const Row* related = nullptr;
    for (const Hash subject : subjects) keep_earlier(related, first_to_[subject]);
    Guard guard{&check, first_, is_named ? related : nullptr};
    // A check that leads straight to its own write does not also guard those that have checks of their own.
    if (shares_any(subjects, nearest_subjects_)) {
      guard.next_write = related;
      keep_earlier(guard.next_write, is_named ? first_unchecked_ : first_not_looked_up_);
    }
    return guard;
  }

 private:
  void find_what_is_checked() {
    for (const Action& action : actions_) {
      if (!may_be_check(action)) continue;
      const std::vector<Hash> subjects = subjects_of(action);
      looked_up_.insert(subjects.begin(), subjects.end());
      if (action.role == Role::check) checked_.insert(subjects.begin(), subjects.end());
    }
  }

  const std::vector<Action>& actions_;
  Hashes checked_;
  Hashes looked_up_;
  Hashes nearest_subjects_;
  const Row* first_ = nullptr;  ///< "First" is by the order of the run, here and below.
  const Row* first_unchecked_ = nullptr;
  const Row* first_not_looked_up_ = nullptr;
  std::unordered_map<Hash, const Row*> first_to_;
};

}  // namespace

std::vector<Guard> guards_in(const RuleContext& context) {
  const std::vector<Action>& actions = context.pair.before();
  std::vector<Guard> guards;
  LaterWrites writes(actions);
  auto later = actions.rbegin();
  for (auto action = actions.rbegin(); action != actions.rend(); ++action) {
    if (!may_be_check(*action)) continue;
    for (; later->rank > action->rank; ++later) {
      const Row& row = context.alignment.rows()[context.alignment.row_of_recorded(*later)];
      if (later->took_effect() && row.after != nullptr && later->step->kind != StepKind::file)
        writes.add(row);
    }
    if (const std::optional<Guard> guard = writes.guard_of(*action)) guards.push_back(*guard);
  }
  std::reverse(guards.begin(), guards.end());
  return guards;
}

}  // namespace trodden::compare
