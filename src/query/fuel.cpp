#include "query/fuel.hpp"

#include <fmt/format.h>

#include <utility>

namespace trodden::query {
namespace {

constexpr size_t passes_over_input = 64;

}  // namespace

size_t weight_of(const Json& value) {
  if (value.is_string()) return 1 + value.get_ref<const std::string&>().size() / bytes_per_step;
  if (is_big_integer(value)) return 1 + value.get_binary().size() / bytes_per_step;
  size_t weight = 1;
  if (!value.is_structured()) return weight;
  for (auto item = value.begin(); item != value.end(); ++item) {
    weight += weight_of(*item) + (value.is_object() ? item.key().size() / bytes_per_step : 0);
  }
  return weight;
}

void Fuel::spend(size_t steps) {
  if (steps > left_ && input_ != nullptr) {
    left_ += passes_over_input * weight_of(*std::exchange(input_, nullptr));
  }
  if (steps > left_) throw Error(fmt::format("{} takes too much work to evaluate", what_), "Simplify it.");
  left_ -= steps;
}

Nesting::Nesting(int& depth, int limit, std::string_view what) : depth_(depth) {
  if (depth_ >= limit) throw Error(fmt::format("{} is nested more than {} levels deep", what, limit));
  ++depth_;
}

}  // namespace trodden::query
