#pragma once

#include <string>

#include "compare/habits.hpp"
#include "trodden/compare/compare.hpp"

namespace trodden::compare {

/// What comparing with one variant takes from its baseline.
struct Setting {
  const Baseline& baseline;  ///< For its input and freed arguments.
  const Standard& standard;
};

Comparison compare_with(const Variant& variant, const Trajectory& run, const Habits& habits,
                        const Setting& setting);
/// As though the variant were the only recording.
Comparison compare_alone(const Variant& variant, const Trajectory& run, const Setting& setting);

/// Tells a run from others that are counted in the same variant, whatever is volatile in it.
std::string run_digest(const Variant& variant, const Trajectory& run, const Setting& setting);

}  // namespace trodden::compare
