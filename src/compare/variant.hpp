#pragma once

#include <string>

#include "compare/rules/invariants.hpp"
#include "trodden/compare/compare.hpp"

namespace trodden::compare {

/// What comparing with one variant takes from its baseline.
struct BaselineContext {
  const Baseline& baseline;  ///< For its input and freed arguments.
  const Standard& standard;
};

Comparison compare_with(const Variant& variant, const Trajectory& run, const Invariants& invariants,
                        const BaselineContext& context);
/// Compares as though the variant were the only recording.
Comparison compare_alone(const Variant& variant, const Trajectory& run, const BaselineContext& context);

/// Tells a run from others that are counted in the same variant, whatever is volatile in it.
std::string run_digest(const Variant& variant, const Trajectory& run, const BaselineContext& context);

}  // namespace trodden::compare
