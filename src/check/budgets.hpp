#pragma once

#include "trodden/check/assertions.hpp"

namespace trodden::check {

void add_budget_failures(const project::Case& tested, const Evidence& evidence, Failures& failures);
/// `evidence` must have a baseline.
void add_increase_failures(const std::map<project::Figure, project::Limit>& limits, const Evidence& evidence,
                           Failures& failures);

}  // namespace trodden::check
