#pragma once

#include "trodden/check/result.hpp"

// The one stored form of results: the JSON report, which the run store also keeps.
namespace trodden::check {

constexpr int report_format = 1;

enum class WithTrajectories { where_needed, always, never };

/// With null for each figure that is not known.
Json reported_usage(const Usage& usage);

/// By default with the trajectories only of a case that differs or that has a recording to keep.
Json to_json(const CaseResult& result, WithTrajectories with = WithTrajectories::where_needed);
/// The report without its `cases`, so that a writer can add them one at a time.
Json header_json(const RunResult& run);

/// These take untrusted input, and throw Error.
CaseResult case_from_json(const Json& stored);
RunResult run_from_json(const Json& stored);

}  // namespace trodden::check
