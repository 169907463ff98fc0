#include "trodden/mocks/matching.hpp"

#include <algorithm>
#include <span>

#include "trodden/check/value_tests.hpp"

namespace trodden::mocks {
namespace {

bool matches(const Json& mock, const Json& arguments) {
  const Json& wanted = member(mock, "match_args");
  const bool exact = member_or<bool>(mock, "exact");
  if (!(exact ? check::equal_values(arguments, wanted) : check::has_arguments(arguments, wanted)))
    return false;
  const Json& whole = member(mock, "args_equals");
  if (!whole.is_null() && !check::equal_values(arguments, whole)) return false;
  const std::vector<project::ValueTest> tests = project::value_tests_of(member(mock, "args_jsonpath"));
  return std::none_of(tests.begin(), tests.end(), [&](const project::ValueTest& test) {
    return check::values_failing(test, arguments).has_value();
  });
}

}  // namespace

std::vector<const Json*> matching_mocks(const Json& offered, const Step& call) {
  const Json& of_tool = member(offered, call.name);
  std::vector<const Json*> found;
  if (of_tool.is_null()) return found;
  for (const Json& mock :
       of_tool.is_array() ? std::span(of_tool.get_ref<const Json::array_t&>()) : std::span(&of_tool, 1)) {
    if (matches(mock, call.args)) found.push_back(&mock);
  }
  return found;
}

}  // namespace trodden::mocks
