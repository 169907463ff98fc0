#pragma once

#include <vector>

#include "trodden/check/result.hpp"

namespace trodden::check {

/// Judges the cases' samples as a whole: sets `within_noise` on each, and the run's `gate`. It may be
/// called again on the cases of several shards together.
void apply_statistical_gate(RunResult& run);

}  // namespace trodden::check
