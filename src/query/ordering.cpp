#include "query/ordering.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string>

namespace trodden::query {
namespace {

/// From here on, neighbouring integers share a double.
constexpr double first_inexact_integer = 9007199254740992.0;

std::partial_ordering order_of_magnitudes(const Json& left, const Json& right) {
  const auto digits = [](const Json& number) {
    return number.is_number_float() ? fmt::format("{:.0f}", number.get<double>()) : to_text(number);
  };
  const std::string ours = digits(left);
  const std::string theirs = digits(right);
  return ours.size() == theirs.size() ? ours <=> theirs : ours.size() <=> theirs.size();
}

}  // namespace

std::partial_ordering order_of(const Json& left, const Json& right) {
  if (left.is_string() && right.is_string()) {
    return left.get_ref<const std::string&>() <=> right.get_ref<const std::string&>();
  }
  const std::optional<double> ours = as_number(left);
  const std::optional<double> theirs = as_number(right);
  if (!ours || !theirs) return std::partial_ordering::unordered;
  if (*ours != *theirs || std::abs(*ours) < first_inexact_integer) return *ours <=> *theirs;
  return *ours > 0 ? order_of_magnitudes(left, right) : order_of_magnitudes(right, left);
}

}  // namespace trodden::query
