#pragma once

#include <string>
#include <vector>

#include "trodden/compare/compare.hpp"

namespace trodden::compare {

/// What `record` should point out, a sentence each: recordings that disagree on their writes, and
/// writes with a redacted argument.
std::vector<std::string> warnings_about(const Baseline& baseline, const Criteria& criteria);

/// What varies among runs, a line each: "verify_identity before issue_refund: was 10/10, now 3/10".
std::vector<std::string> varying_behaviour(const Baseline& baseline, const std::vector<Trajectory>& runs,
                                           const Criteria& criteria);

}  // namespace trodden::compare
