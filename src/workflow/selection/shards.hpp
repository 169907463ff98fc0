#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/check/result.hpp"
#include "workflow/session.hpp"

namespace trodden::workflow {

constexpr const char* empty_shard_note = "No case falls to this shard.";

/// One shard's cases, in their own order, balanced by the times in the baselines. Sets the shard's plan,
/// which differs where the split, an input, the model or the committed files do.
std::vector<const project::Case*> take_shard(const std::vector<const project::Case*>& cases,
                                             const Session& session, const std::optional<std::string>& model,
                                             check::Shard& shard);

/// For a script, whose cases cannot be weighed beforehand.
bool is_in_shard(const CaseKey& key, const check::Shard& shard);

}  // namespace trodden::workflow
