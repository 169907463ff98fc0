#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/check/assertions.hpp"
#include "trodden/check/value_tests.hpp"

// Each add_ function appends the failures of one kind of assertion.
namespace trodden::check {

using Failures = std::vector<Failure>;

Failure assertion_failure(std::string rule, std::string message, Json expected, Json actual,
                          std::optional<size_t> step = std::nullopt);
std::vector<std::string> tools_called(const Trajectory& run);

void add_trace_failures(const project::TraceAssertions& trace, const Trajectory& run, Failures& failures);
void add_output_failures(const project::OutputAssertions& output, const Evidence& evidence,
                         Failures& failures);
void add_regression_failures(const project::Checks& checks, const Evidence& evidence, Failures& failures);
void add_budget_failures(const project::Case& tested, const Evidence& evidence, Failures& failures);
/// `evidence` must have a baseline.
void add_increase_failures(const std::map<project::Figure, project::Limit>& limits, const Evidence& evidence,
                           Failures& failures);

}  // namespace trodden::check
