#pragma once

#include "trodden/store/stored_run.hpp"

// What `log`, `show`, `export` and `stats` print for programs. Unknown figures are null.
namespace trodden::report {

Json run_summary_json(const store::RunSummary& run);
Json stored_run_json(const store::StoredRun& run);
Json statistics_json(const store::Statistics& statistics, int days);
/// The second run's steps, tokens, cost and time, less the first's.
Json deltas_json(const store::RunSummary& first, const store::RunSummary& second);

}  // namespace trodden::report
