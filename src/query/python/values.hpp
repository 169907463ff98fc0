#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "query/fuel.hpp"
#include "trodden/support/json.hpp"

// JSON values, behaving as they would in Python.
namespace trodden::query::python {

/// Shared, so that looking something up never copies it.
using Value = std::shared_ptr<const Json>;

/// What `default` and `is defined` recover from.
class Undefined : public Error {
 public:
  using Error::Error;
};

/// A value that outlives the evaluation.
inline Value borrowed(const Json& value) { return {Value(), &value}; }
/// A new value, which costs fuel.
Value new_value(Json value, Fuel& fuel);

/// Python's name for the type.
std::string_view type_name(const Json& value);
bool is_truthy(const Json& value);
/// A boolean as 0 or 1. These three throw Error on a value of another type.
Json number_of(const Json& value);
int64_t integer_of(const Json& value);
const std::string& string_of(const Json& value);
/// A list itself, the keys of a dict, or the characters of a string.
Value items_of(const Value& value, Fuel& fuel);

/// `container[key]`. Throws Undefined where there is none.
Value item_at(const Value& container, const Json& key, Fuel& fuel);
/// `sequence[start:end]`, where a bound may be null.
Json slice_of(const Json& sequence, const Json& start, const Json& end);

/// `relation` is ==, !=, <, <=, >, >=, in or "not in".
bool are_related(const Json& left, std::string_view relation, const Json& right);
/// `operation` is +, -, *, /, //, % or ~.
Json calculated(const Json& left, std::string_view operation, const Json& right, Fuel& fuel);

/// As `str` gives it.
std::string str(const Json& value);
/// As Jinja's `tojson` gives it.
std::string tojson(const Json& value, std::optional<size_t> indent, Fuel& fuel);

}  // namespace trodden::query::python
