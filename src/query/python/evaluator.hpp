#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "query/python/syntax.hpp"

namespace trodden::query::python {

/// Evaluates any number of expressions over one set of variables, and one supply of fuel.
class Evaluator {
 public:
  /// `what` is the subject of the error about too much work.
  Evaluator(std::string_view what, const Json& variables) : variables_(variables), fuel_(what, variables) {}

  Fuel& fuel() { return fuel_; }
  Value evaluate(const Node& node);
  /// Binds a name until the enclosing iteration of a loop ends. The name must outlive the binding.
  void define(std::string_view name, Value value) { locals_.emplace_back(name, std::move(value)); }
  /// The items of a comprehension that meet its condition.
  std::vector<Value> selected_by(const Node& loop);
  /// Calls `action` with the comprehension's names standing for `item`.
  void with_item(const Node& loop, const Value& item, const std::function<void()>& action);

 private:
  Value variable(const std::string& name);
  Value collection(const Node& node);
  Value called(const Node& node);
  Value called_on_undefined(const Node& node);
  bool chain_holds(const Node& node);

  const Json& variables_;
  Fuel fuel_;
  std::vector<std::pair<std::string_view, Value>> locals_;
};

Undefined undefined_variable(const std::string& name, const Json& variables);

}  // namespace trodden::query::python
