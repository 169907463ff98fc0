#pragma once

#include <vector>

#include "trodden/check/result.hpp"
#include "trodden/project/project.hpp"
#include "trodden/store/baselines.hpp"

namespace trodden::workflow {

constexpr const char* empty_shard_note = "No case falls to this shard.";

/// One shard's cases, in their own order, balanced by the times in the baselines. Sets the shard's plan.
std::vector<const project::Case*> take_shard(const std::vector<const project::Case*>& cases,
                                             const store::BaselineStore& baselines, check::Shard& shard);

/// For a script, whose cases cannot be weighed beforehand.
bool is_in_shard(const CaseKey& key, const check::Shard& shard);

}  // namespace trodden::workflow
