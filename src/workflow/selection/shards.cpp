#include "workflow/selection/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "trodden/integrations/git.hpp"
#include "trodden/support/digest.hpp"

namespace trodden::workflow {
namespace {

struct WeighedCase {
  CaseKey key;
  std::optional<int64_t> milliseconds;
};

/// The slowest first. A case with no time is taken to be an average one.
std::vector<WeighedCase> weigh_cases(const std::vector<const project::Case*>& cases,
                                     const store::BaselineStore& baselines) {
  std::vector<WeighedCase> weighed;
  int64_t total = 0;
  int64_t timed = 0;
  for (const project::Case* tested : cases) {
    const std::optional<store::StoredBaseline> stored = baselines.load(tested->key);
    weighed.push_back(
        {tested->key, stored ? stored->baseline.variants.front().trajectory.usage.latency_ms : std::nullopt});
    total += weighed.back().milliseconds.value_or(0);
    timed += weighed.back().milliseconds ? 1 : 0;
  }
  for (WeighedCase& entry : weighed) {
    entry.milliseconds =
        std::max<int64_t>(1, entry.milliseconds.value_or(total / std::max<int64_t>(1, timed)));
  }
  std::sort(weighed.begin(), weighed.end(), [](const WeighedCase& a, const WeighedCase& b) {
    return a.milliseconds != b.milliseconds ? a.milliseconds > b.milliseconds : a.key < b.key;
  });
  return weighed;
}

}  // namespace

std::vector<const project::Case*> take_shard(const std::vector<const project::Case*>& cases,
                                             const Session& session, const std::optional<std::string>& model,
                                             check::Shard& shard) {
  std::vector<int64_t> loads(static_cast<size_t>(shard.count));
  std::map<CaseKey, int> shard_of;
  for (const WeighedCase& entry : weigh_cases(cases, session.baselines())) {
    const auto lightest = std::min_element(loads.begin(), loads.end());
    *lightest += entry.milliseconds.value_or(1);
    shard_of[entry.key] = static_cast<int>(lightest - loads.begin()) + 1;
  }

  std::string plan =
      fmt::format("{} {}\n", integrations::git::committed_tree(session.project().root), model.value_or(""));
  for (const project::Case* tested : cases)
    plan += fmt::format("{} {} {}\n", shard_of.at(tested->key), tested->key.text(), to_text(tested->input));
  shard.plan = digest(plan, 16);
  std::vector<const project::Case*> taken = cases;
  std::erase_if(taken, [&](const project::Case* tested) { return shard_of.at(tested->key) != shard.index; });
  return taken;
}

bool is_in_shard(const CaseKey& key, const check::Shard& shard) {
  return std::stoi(digest(key.text(), 7), nullptr, 16) % shard.count + 1 == shard.index;
}

}  // namespace trodden::workflow
