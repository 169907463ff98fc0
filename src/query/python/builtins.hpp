#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "query/python/values.hpp"

namespace trodden::query::python {

/// The arguments of one call, by position. The value that a method, filter or test applies to is the first.
struct Call {
  std::vector<Value> arguments;  ///< Null where left out.
  Fuel& fuel;

  bool has(size_t position) const { return arguments[position] && !arguments[position]->is_null(); }
  const Json& operator[](size_t position) const { return *arguments[position]; }
  const std::string& text(size_t position) const { return string_of((*this)[position]); }
  bool flag(size_t position) const { return has(position) && is_truthy((*this)[position]); }
  int64_t integer_or(size_t position, int64_t otherwise) const {
    return has(position) ? integer_of((*this)[position]) : otherwise;
  }
  Value items() const { return items_of(arguments[0], fuel); }
};

struct Builtin {
  /// Each way to call it: `len` is a function, `.get` a method, `|join` a filter and `?none` a test.
  std::string_view spellings;
  /// Those that end in `?` may be left out.
  std::vector<std::string_view> parameters;
  Json (*run)(const Call&) = nullptr;
  /// False where the work does not grow with a list or dict that is passed.
  bool reads_all = true;
};

/// Throws Error, with the nearest name, where there is none.
const Builtin& builtin_spelled(const std::string& spelling);

}  // namespace trodden::query::python
