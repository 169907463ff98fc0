#pragma once

#include "capture/recorded_exchanges.hpp"
#include "trodden/project/rules.hpp"

namespace trodden::capture {

/// For runs whose requests cannot be paired, since the model made other calls or made them in another order:
/// whether the live run's settings and prompts are all recorded, and the calls that both made had like
/// results.
bool agree_where_paths_meet(const RecordedExchanges& recorded, const RecordedExchanges& live,
                            const project::Rules& rules, const DateMatcher& dates);

}  // namespace trodden::capture
