#pragma once

#include <cstddef>
#include <string_view>

#include "trodden/support/json.hpp"

namespace trodden::query {

constexpr size_t bytes_per_step = 16;

/// Roughly the steps that it takes to copy or compare a value.
size_t weight_of(const Json& value);

/// The work that one evaluation may do: a fixed allowance, and more in proportion to its input.
class Fuel {
 public:
  /// `what` is the subject of the error message.
  Fuel(std::string_view what, const Json& input) : what_(what), input_(&input) {}

  void spend(size_t steps = 1);

 private:
  std::string_view what_;
  const Json* input_;  ///< Null once it has been weighed, which few evaluations need.
  size_t left_ = 1'000'000;
};

/// Counts one level of recursion while it lives, and throws Error past the limit.
class Nesting {
 public:
  Nesting(int& depth, int limit, std::string_view what);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

}  // namespace trodden::query
