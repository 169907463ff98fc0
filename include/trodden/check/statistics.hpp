#pragma once

namespace trodden::check {

/// The unbiased estimate that k runs in a row pass: C(passes, k) / C(runs, k).
double pass_power(int passes, int runs, int k);

/// Fisher's exact test, one-sided: the chance of at least `now_off` of `now` runs being off, if they
/// are off as often as the `before` ones were.
double chance_of_as_many(int before_off, int before, int now_off, int now);

}  // namespace trodden::check
