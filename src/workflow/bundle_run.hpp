#pragma once

#include <vector>

#include "trodden/runner/runner.hpp"

namespace trodden::workflow {

/// Runs one case of a prompt bundle: the binary renders the prompt and calls the model. A failed call
/// is the outcome's error. Safe to call from several threads.
runner::Outcome run_bundle_case(const runner::Job& job, const Redactor& redactor);

}  // namespace trodden::workflow
