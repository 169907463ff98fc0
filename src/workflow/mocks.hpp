#pragma once

#include "trodden/runner/runner.hpp"
#include "trodden/store/baselines.hpp"

namespace trodden::workflow {

/// Adds to the request what a case with a `mock_mode` needs: the recorded results, and the effect of
/// each known tool, by which the packages tell an unmatched read from an unmatched write.
void offer_mocks(runner::Request& request, const project::Case& tested,
                 const store::BaselineStore& baselines);

/// A script's cases are not known beforehand, so it gets the results of every baseline. A call that had
/// different results in two of them gets none.
void offer_mocks_to_script(runner::Request& request, const project::Case& defaults,
                           const store::BaselineStore& baselines);

}  // namespace trodden::workflow
