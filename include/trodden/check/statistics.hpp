#pragma once

#include <vector>

namespace trodden::check {

/// The unbiased estimate that k runs in a row pass: C(passes, k) / C(runs, k).
double pass_power(int passes, int runs, int k);

/// How often a case was off its usual behaviour, before and now.
struct Contrast {
  int before_off = 0;
  int before = 0;
  int now_off = 0;
  int now = 0;
};

/// Fisher's exact test, one-sided, with each contrast a stratum of its own: the chance that at least
/// as many of the runs now are off, if no case has changed. The cases need not be equally noisy.
double chance_of_as_many(const std::vector<Contrast>& contrasts);

}  // namespace trodden::check
