#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compare/differences.hpp"

namespace trodden::compare {

struct Match {
  size_t before = 0;
  size_t after = 0;
};

/// A common subsequence, in order: the longest for short sequences, and a good one in near-linear time
/// for long ones. So no verdict may rest on its length.
std::vector<Match> common_subsequence(std::span<const Hash> before, std::span<const Hash> after);

}  // namespace trodden::compare
