#include "trodden/check/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trodden::check {
namespace {

double log_choose(int n, int k) {
  double sum = 0;
  for (int i = 0; i < std::min(k, n - k); ++i) sum += std::log(static_cast<double>(n - i) / (i + 1));
  return sum;
}

/// The chance of each number of the off runs falling among those made now.
std::vector<double> hypergeometric(const Contrast& contrast) {
  const int off = contrast.before_off + contrast.now_off;
  std::vector<double> chances(static_cast<size_t>(std::min(off, contrast.now)) + 1);
  for (int k = std::max(0, off - contrast.before); k <= std::min(off, contrast.now); ++k) {
    chances[static_cast<size_t>(k)] =
        std::exp(log_choose(contrast.now, k) + log_choose(contrast.before, off - k) -
                 log_choose(contrast.before + contrast.now, off));
  }
  return chances;
}

std::vector<double> distribution_of_sum(const std::vector<double>& left, const std::vector<double>& right) {
  std::vector<double> sum(left.size() + right.size() - 1);
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t j = 0; j < right.size(); ++j) sum[i + j] += left[i] * right[j];
  }
  return sum;
}

}  // namespace

double pass_power(int passes, int runs, int k) {
  if (k > passes) return 0;
  double chance = 1;
  for (int i = 0; i < k; ++i) chance *= static_cast<double>(passes - i) / (runs - i);
  return chance;
}

double chance_of_as_many(const std::vector<Contrast>& contrasts) {
  std::vector<double> chances{1};
  int seen = 0;
  for (const Contrast& contrast : contrasts) {
    if (contrast.before_off + contrast.now_off == 0) continue;
    chances = distribution_of_sum(chances, hypergeometric(contrast));
    seen += contrast.now_off;
  }
  return std::min(1.0, std::accumulate(chances.begin() + seen, chances.end(), 0.0));
}

}  // namespace trodden::check
