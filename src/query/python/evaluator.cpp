#include "query/python/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::python {

Undefined undefined_variable(const std::string& name, const Json& variables) {
  std::string names;
  for (auto entry = variables.begin();
       variables.is_object() && entry != variables.end() && names.size() < 200; ++entry) {
    names.append(names.empty() ? "" : ", ").append(abbreviated(entry.key(), 40));
  }
  return Undefined(fmt::format("'{}' is undefined", abbreviated(name, 60)),
                   names.empty() ? "There are no variables." : fmt::format("The variables are: {}.", names));
}

Value Evaluator::variable(const std::string& name) {
  fuel_.spend(locals_.size() / 16);
  const auto local =
      std::find_if(locals_.rbegin(), locals_.rend(), [&](const auto& each) { return each.first == name; });
  if (local != locals_.rend()) return local->second;
  if (!variables_.contains(name)) throw undefined_variable(name, variables_);
  return borrowed(variables_.at(name));
}

void Evaluator::with_item(const Node& loop, const Value& item, const std::function<void()>& action) {
  struct Scope {
    decltype(locals_)& locals;
    size_t size;
    ~Scope() { locals.resize(size); }
  };
  const Scope scope{locals_, locals_.size()};
  const std::vector<std::string>& names = loop.words;
  if (names.size() > 1 && (!item->is_array() || item->size() != names.size())) {
    throw Error(fmt::format("cannot unpack a {} into {} names", type_name(*item), names.size()));
  }
  fuel_.spend(names.size());
  for (size_t i = 0; i < names.size(); ++i)
    define(names[i], names.size() == 1 ? item : Value(item, &(*item)[i]));
  action();
}

std::vector<Value> Evaluator::selected_by(const Node& loop) {
  const Value items = items_of(evaluate(loop.operands[1]), fuel_);
  std::vector<Value> selected;
  for (const Json& each : *items) {
    const Value item(items, &each);
    with_item(loop, item, [&] {
      if (is_truthy(*evaluate(loop.operands[2]))) selected.push_back(item);
    });
  }
  return selected;
}

Value Evaluator::collection(const Node& node) {
  const auto copy_of = [this](const Node& operand) {
    const Value value = evaluate(operand);
    fuel_.spend(weight_of(*value));
    return *value;
  };
  Json result = node.kind == Node::Kind::dict ? Json::object() : Json::array();
  if (node.kind == Node::Kind::comprehension) {
    for (const Value& item : selected_by(node)) {
      with_item(node, item, [&] { result.push_back(copy_of(node.operands[0])); });
    }
  } else if (node.kind == Node::Kind::list) {
    for (const Node& operand : node.operands) result.push_back(copy_of(operand));
  } else {
    for (size_t i = 0; i < node.operands.size(); i += 2) {
      const Json key = copy_of(node.operands[i]);
      result[string_of(key)] = copy_of(node.operands[i + 1]);
    }
  }
  return new_value(std::move(result), fuel_);
}

Value Evaluator::called_on_undefined(const Node& node) {
  constexpr size_t recovery_steps = 10;
  Value value;
  try {
    value = evaluate(node.operands[0]);
  } catch (const Undefined&) {
    fuel_.spend(recovery_steps);
  }
  const std::string_view spelling = node.builtin->spellings;
  if (spelling.starts_with('?')) return new_value((value != nullptr) == (spelling == "?defined"), fuel_);
  const Value also_if_falsy = evaluate(node.operands[2]);
  if (value && (!also_if_falsy || !is_truthy(*also_if_falsy) || is_truthy(*value))) return value;
  const Value fallback = evaluate(node.operands[1]);
  return fallback ? fallback : new_value("", fuel_);
}

Value Evaluator::called(const Node& node) {
  if (node.builtin->run == nullptr) return called_on_undefined(node);
  Call call{{}, fuel_};
  for (const Node& operand : node.operands) {
    const Value& argument = call.arguments.emplace_back(evaluate(operand));
    if (argument && (node.builtin->reads_all || argument->is_string())) fuel_.spend(weight_of(*argument));
  }
  return new_value(node.builtin->run(call), fuel_);
}

bool Evaluator::chain_holds(const Node& node) {
  Value left = evaluate(node.operands[0]);
  for (size_t i = 0; i < node.words.size(); ++i) {
    Value right = evaluate(node.operands[i + 1]);
    const bool searches = node.words[i].ends_with("in") && !right->is_object();
    fuel_.spend(weight_of(*left) + (searches ? weight_of(*right) : 0));
    if (!are_related(*left, node.words[i], *right)) return false;
    left = std::move(right);
  }
  return true;
}

Value Evaluator::evaluate(const Node& node) {
  fuel_.spend();
  const auto operand = [&](size_t position) { return evaluate(node.operands[position]); };
  switch (node.kind) {
    case Node::Kind::absent: return nullptr;
    case Node::Kind::literal: return borrowed(node.literal);
    case Node::Kind::variable: return variable(node.words[0]);
    case Node::Kind::list:
    case Node::Kind::dict:
    case Node::Kind::comprehension: return collection(node);
    case Node::Kind::call: return called(node);
    case Node::Kind::comparison: return new_value(chain_holds(node), fuel_);
    case Node::Kind::conditional: return operand(is_truthy(*operand(1)) ? 0 : 2);
    default: break;
  }
  const Value first = operand(0);
  switch (node.kind) {
    case Node::Kind::item: return item_at(first, *operand(1), fuel_);
    case Node::Kind::slice:
      fuel_.spend(first->is_string() ? weight_of(*first) : 0);
      return new_value(slice_of(*first, *operand(1), *operand(2)), fuel_);
    case Node::Kind::arithmetic:
      return new_value(calculated(*first, node.words[0], *operand(1), fuel_), fuel_);
    case Node::Kind::negation: return new_value(!is_truthy(*first), fuel_);
    default: return is_truthy(*first) == (node.kind == Node::Kind::conjunction) ? operand(1) : first;
  }
}

}  // namespace trodden::query::python
