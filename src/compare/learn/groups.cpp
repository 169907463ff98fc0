#include "compare/learn/groups.hpp"

#include <algorithm>

namespace trodden::compare {

bool agree(const Variant& left, const Variant& right, const BaselineContext& context) {
  return compare_alone(left, right.trajectory, context).severity() != Severity::suspicious &&
         compare_alone(right, left.trajectory, context).severity() != Severity::suspicious;
}

std::vector<Group> groups_of(const BaselineContext& context) {
  const std::vector<Variant>& variants = context.baseline.variants;
  std::vector<Group> groups;
  for (size_t i = 0; i < variants.size(); ++i) {
    auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& candidate) {
      return agree(variants[candidate.variants.front()], variants[i], context);
    });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->variants.push_back(i);
    group->recordings += variants[i].count;
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Group& a, const Group& b) { return a.recordings > b.recordings; });
  return groups;
}

}  // namespace trodden::compare
