#pragma once

#include <set>
#include <string>
#include <vector>

#include "trodden/check/result.hpp"

// Cases as users name them: `id`, or `suite/id`.
namespace trodden::workflow {

/// Throws Error, with the nearest name, where there is none.
std::vector<CaseKey> cases_named(const std::string& name, const std::vector<CaseKey>& known,
                                 std::string_view of_what = "");

enum class SharedIds { take_all, refuse };
/// The run's cases that `names` stand for.
std::set<CaseKey> cases_named(const std::vector<std::string>& names, const check::Report& report,
                              SharedIds shared);

}  // namespace trodden::workflow
