#include "trodden/support/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "trodden/support/unicode.hpp"

namespace trodden {
namespace {

/// Every digit of a whole number, whichever way it is held; nothing for a fraction.
std::optional<std::string> whole_digits(const Json& number) {
  if (!number.is_number_float()) return to_text(number);
  const auto value = number.get<double>();
  if (std::trunc(value) != value) return std::nullopt;
  return fmt::format("{:.0f}", value + 0.0);
}

}  // namespace

bool is_big_integer(const Json& value) { return value.is_binary(); }

std::optional<double> as_number(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (is_big_integer(value)) return std::strtod(to_text(value).c_str(), nullptr);
  return std::nullopt;
}

bool same_json(const Json& left, const Json& right) {
  if (left.type() != right.type()) {
    return as_number(left) && as_number(right) && whole_digits(left) == whole_digits(right);
  }
  if (left.is_array()) return std::equal(left.begin(), left.end(), right.begin(), right.end(), same_json);
  if (!left.is_object()) return left == right;
  const auto& ours = left.get_ref<const Json::object_t&>();
  const auto& theirs = right.get_ref<const Json::object_t&>();
  return std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), [](const auto& a, const auto& b) {
    return a.first == b.first && same_json(a.second, b.second);
  });
}

const Json& member(const Json& object, std::string_view key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

Error wrong_member_type(std::string_view key, const Json& value) {
  return Error(fmt::format("'{}' cannot be {}", key, abbreviated(to_text(value), 60)));
}

std::string string_member(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

}  // namespace trodden
