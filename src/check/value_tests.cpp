#include "trodden/check/value_tests.hpp"

#include <algorithm>

#include "trodden/support/unicode.hpp"

namespace trodden::check {
namespace {

std::optional<size_t> length_of_value(const Json& value) {
  if (value.is_string()) return code_point_count(normalized(as_text(value)));
  return value.is_structured() ? std::optional(value.size()) : std::nullopt;
}

bool value_passes(const project::ValueTest& test, const Json& value) {
  const std::optional<double> number = as_number(value);
  return (!test.equals || equal_values(value, *test.equals)) &&
         (!test.greater_than || (number && *number > *test.greater_than)) &&
         (!test.less_than || (number && *number < *test.less_than)) &&
         (!test.length || length_of_value(value) == test.length);
}

}  // namespace

bool equal_values(const Json& left, const Json& right) {
  if (same_json(left, right)) return true;
  if (left.type() != right.type() || left.size() != right.size()) return false;
  if (left.is_string()) return normalized(as_text(left)) == normalized(as_text(right));
  if (left.is_array()) return std::equal(left.begin(), left.end(), right.begin(), equal_values);
  return left.is_object() && has_arguments(left, right);
}

bool has_arguments(const Json& arguments, const Json& wanted) {
  for (auto entry = wanted.begin(); entry != wanted.end(); ++entry) {
    if (!arguments.contains(entry.key()) || !equal_values(member(arguments, entry.key()), *entry))
      return false;
  }
  return true;
}

std::optional<Json> values_failing(const project::ValueTest& test, const Json& root) {
  const std::vector<query::Node> nodes = test.path.select(root);
  const bool found = std::any_of(nodes.begin(), nodes.end(),
                                 [&](const query::Node& node) { return value_passes(test, *node.value); });
  if (found == test.exists) return std::nullopt;
  std::optional<Json> values(std::in_place, Json::array());
  for (const query::Node& node : nodes) values->push_back(*node.value);
  return values;
}

std::string brief_text(const Json& value) { return abbreviated(to_text(value), 120); }

}  // namespace trodden::check
