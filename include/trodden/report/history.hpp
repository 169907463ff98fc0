#pragma once

#include <string>
#include <vector>

#include "trodden/report/report.hpp"
#include "trodden/store/stored_run.hpp"

// Stored runs, as text that is safe for a terminal. A format other than JSON means the table.
namespace trodden::report {

std::string render_log(const std::vector<store::RunSummary>& runs, Format format, const Style& style);
/// Detail::verbose adds every step and the agent's log. Format::html gives a page.
std::string render_stored_run(const store::StoredRun& run, Format format, const Style& style);
/// As the agent protocol's events, one a line, which `import` and `check` read.
std::string render_events(const store::StoredRun& run);
std::string render_statistics(const store::Statistics& statistics, int days, Format format,
                              const Style& style);

/// `compared` holds the one case of `second`, judged with `first` as its baseline.
std::string render_run_pair(const check::Report& compared, const store::RunSummary& first,
                            const store::RunSummary& second, Format format, const Style& style);

}  // namespace trodden::report
