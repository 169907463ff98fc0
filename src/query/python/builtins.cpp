#include "query/python/builtins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <set>

#include "query/python/text_builtins.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::python {
namespace {

Json length_of(const Call& call) {
  if (call[0].is_structured()) return call[0].size();
  if (!call[0].is_string()) throw Error(fmt::format("a value of type {} has no length", type_name(call[0])));
  return code_point_count(call.text(0));
}

double float_of(const Json& value) {
  if (!value.is_string()) return as_number(number_of(value)).value_or(0);
  static const Regex decimal(R"(^[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?$)");
  const std::string text(trim(string_of(value)));
  if (!decimal.found_in(text)) throw Error(fmt::format("'{}' is not a number", abbreviated(text, 40)));
  return std::strtod(text.c_str(), nullptr);
}

Json whole_part_of(const Json& value) {
  if (type_name(value) == "int") return value;
  const std::optional<Json> exact = value.is_string() ? try_parse_json(string_of(value)) : std::nullopt;
  if (exact && type_name(*exact) == "int") return *exact;
  return parse_json(fmt::format("{:.0f}", std::trunc(float_of(value)) + 0.0));
}

Json strict_int(const Call& call) {
  if (call[0].is_string() && call.text(0).find_first_of(".eE") != std::string::npos) {
    throw Error(fmt::format("'{}' is not a whole number", abbreviated(call.text(0), 40)));
  }
  return whole_part_of(call[0]);
}

/// Jinja's conversions give a default where Python's raise.
template <bool Whole>
Json converted_or_default(const Call& call) {
  try {
    return Whole ? whole_part_of(call[0]) : Json(float_of(call[0]));
  } catch (const Error&) {
    if (call.arguments[1]) return call[1];
    return Whole ? Json(0) : Json(0.0);
  }
}

Json rounded(const Call& call) {
  const int64_t places = call.integer_or(1, 0);
  if (places < 0 || places > 100) throw Error("round takes from 0 to 100 places");
  if (!call[0].is_number_float()) return number_of(call[0]);
  return std::strtod(fmt::format("{:.{}f}", call[0].get<double>(), places).c_str(), nullptr);
}

Json absolute(const Call& call) {
  return are_related(call[0], "<", 0) ? calculated(0, "-", call[0], call.fuel) : number_of(call[0]);
}

Json range_of(const Call& call) {
  const int64_t end = integer_of(call[call.has(1) ? 1 : 0]);
  const int64_t step = call.integer_or(2, 1);
  if (step == 0) throw Error("range's step is 0");
  Json numbers = Json::array();
  for (int64_t i = call.has(1) ? integer_of(call[0]) : 0; step > 0 ? i < end : i > end;) {
    call.fuel.spend();
    numbers.push_back(i);
    if (__builtin_add_overflow(i, step, &i)) break;
  }
  return numbers;
}

const Json::object_t& entries_of(const Json& value) {
  if (!value.is_object())
    throw Error(fmt::format("expected a dict, not a value of type {}", type_name(value)));
  return value.get_ref<const Json::object_t&>();
}

template <bool Keys, bool Values>
Json listed_entries(const Call& call) {
  Json list = Json::array();
  for (const auto& [key, value] : entries_of(call[0])) {
    list.push_back(Keys && Values ? Json::array({key, value}) : Keys ? Json(key) : value);
  }
  return list;
}

Json entry_or_default(const Call& call) {
  const auto found = entries_of(call[0]).find(call.text(1));
  if (found != entries_of(call[0]).end()) return found->second;
  return call.has(2) ? call[2] : Json();
}

Json attribute_of(const Json& item, const Json& path, Fuel& fuel) {
  Value value = borrowed(item);
  for (const std::string_view name : split(string_of(path), '.')) value = item_at(value, name, fuel);
  return *value;
}

/// Runs a filter or a test that was named at run time. `argument` may be null.
Json applied(const std::string& spelling, const Json& item, const Value& argument, Fuel& fuel) {
  const Builtin& builtin = builtin_spelled(spelling);
  Call call{{borrowed(item), argument}, fuel};
  bool fits = builtin.run != nullptr && (!argument || builtin.parameters.size() > 1);
  call.arguments.resize(builtin.parameters.size());
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    fits = fits && (call.arguments[i] || builtin.parameters[i].ends_with('?'));
  }
  if (!fits) throw Error(fmt::format("'{}' cannot be applied to each item in this way", spelling.substr(1)));
  if (argument) fuel.spend(weight_of(*argument));
  return *new_value(builtin.run(call), fuel);
}

Json mapped(const Call& call) {
  if (call.has(1) == call.has(2)) throw Error("map takes either a filter's name or attribute=");
  const Value items = call.items();
  Json results = Json::array();
  for (const Json& item : *items) {
    results.push_back(call.has(1) ? applied("|" + call.text(1), item, nullptr, call.fuel)
                                  : attribute_of(item, call[2], call.fuel));
  }
  return results;
}

template <bool Wanted>
Json selected_by_attribute(const Call& call) {
  const Value items = call.items();
  Json kept = Json::array();
  for (const Json& item : *items) {
    Json value = attribute_of(item, call[1], call.fuel);
    if (call.has(2)) value = applied("?" + call.text(2), value, call.arguments[3], call.fuel);
    if (is_truthy(value) == Wanted) kept.push_back(item);
  }
  return kept;
}

/// Jinja's filters order and tell apart strings without regard to case.
Json folded(const Json& item) { return item.is_string() ? Json(case_folded(string_of(item))) : item; }

template <bool Folds>
Json sorted_by(const Json& items, const Json& attribute, bool descending, Fuel& fuel) {
  const auto precedes = [descending](const Json& a, const Json& b) {
    return are_related(a, descending ? ">" : "<", b);
  };
  std::multimap<Json, const Json*, decltype(precedes)> by_key(precedes);
  for (const Json& item : items) {
    const Json key = attribute.is_null() ? item : attribute_of(item, attribute, fuel);
    by_key.emplace(Folds ? folded(key) : key, &item);
  }
  Json sorted = Json::array();
  for (const auto& entry : by_key) sorted.push_back(*entry.second);
  return sorted;
}

template <bool Folds, bool Largest>
Json extreme_of(const Call& call) {
  const Json items = !Folds && call.has(1) ? Json::array({call[0], call[1]}) : *call.items();
  if (items.empty()) throw Undefined("there is no item to choose from");
  return sorted_by<Folds>(items, nullptr, Largest, call.fuel)[0];
}

Json unique_items(const Call& call) {
  const Value items = call.items();
  std::set<std::string> seen;
  Json unique = Json::array();
  for (const Json& item : *items) {
    if (seen.insert(to_text(folded(item))).second) unique.push_back(item);
  }
  return unique;
}

Json sum_of(const Call& call) {
  const Value items = call.items();
  Json sum = 0;
  for (const Json& item : *items) {
    sum = calculated(sum, "+", call.has(1) ? attribute_of(item, call[1], call.fuel) : item, call.fuel);
  }
  return sum;
}

Json reversed(const Call& call) {
  Json items = *call.items();
  std::reverse(items.begin(), items.end());
  if (!call[0].is_string()) return items;
  std::string text;
  for (const Json& character : items) text += string_of(character);
  return text;
}

template <bool All>
Json are_truthy(const Call& call) {
  const Value items = call.items();
  return All ? std::all_of(items->begin(), items->end(), is_truthy)
             : std::any_of(items->begin(), items->end(), is_truthy);
}

Json is_instance(const Call& call) {
  const auto is_of = [&](const Json& type) {
    return string_of(type) == type_name(call[0]) || (type == "int" && call[0].is_boolean());
  };
  return std::any_of(call[1].begin(), call[1].end(), is_of);
}

template <bool Wanted>
Json is_divisible(const Call& call) {
  const Json divisor = call.arguments.size() > 1 ? call[1] : Json(2);
  return is_truthy(calculated(call[0], "%", divisor, call.fuel)) != Wanted;
}

std::vector<Builtin> data_builtins() {
  return {
      // The evaluator itself runs these three, whose first argument may be undefined.
      {"|default |d", {"value", "default_value?", "boolean?"}},
      {"?defined", {"value"}},
      {"?undefined", {"value"}},
      {"len |length |count", {"value"}, length_of, false},
      {"bool", {"value"}, [](const Call& call) { return Json(is_truthy(call[0])); }, false},
      {"int", {"value"}, strict_int},
      {"float", {"value"}, [](const Call& call) { return Json(float_of(call[0])); }},
      {"|int", {"value", "default?"}, converted_or_default<true>},
      {"|float", {"value", "default?"}, converted_or_default<false>},
      {"round |round", {"value", "precision?"}, rounded},
      {"abs |abs", {"value"}, absolute},
      {"range", {"start", "stop?", "step?"}, range_of},
      {"list |list", {"items"}, [](const Call& call) { return *call.items(); }},
      {"dict", {"value"}, [](const Call& call) { return Json(entries_of(call[0])); }},
      {".keys", {"value"}, listed_entries<true, false>},
      {".values", {"value"}, listed_entries<false, true>},
      {".items |items |dictsort", {"value"}, listed_entries<true, true>},
      {".get", {"value", "key", "default?"}, entry_or_default, false},
      {"|first", {"items"}, [](const Call& call) { return *item_at(call.items(), 0, call.fuel); }, false},
      {"|last", {"items"}, [](const Call& call) { return *item_at(call.items(), -1, call.fuel); }, false},
      {"|map", {"items", "filter?", "attribute?"}, mapped},
      {"|selectattr", {"items", "attribute", "test?", "value?"}, selected_by_attribute<true>},
      {"|rejectattr", {"items", "attribute", "test?", "value?"}, selected_by_attribute<false>},
      {"sorted",
       {"items", "reverse?"},
       [](const Call& call) { return sorted_by<false>(*call.items(), nullptr, call.flag(1), call.fuel); }},
      {"|sort",
       {"items", "reverse?", "attribute?"},
       [](const Call& call) {
         return sorted_by<true>(*call.items(), call.has(2) ? call[2] : Json(), call.flag(1), call.fuel);
       }},
      {"min", {"items", "other?"}, extreme_of<false, false>},
      {"max", {"items", "other?"}, extreme_of<false, true>},
      {"|min", {"items"}, extreme_of<true, false>},
      {"|max", {"items"}, extreme_of<true, true>},
      {"|unique", {"items"}, unique_items},
      {"sum |sum", {"items", "attribute?"}, sum_of},
      {"|reverse", {"items"}, reversed},
      {"all", {"items"}, are_truthy<true>},
      {"any", {"items"}, are_truthy<false>},
      {"isinstance", {"value", "types"}, is_instance, false},
      {"?none ?None", {"value"}, [](const Call& call) { return Json(call[0].is_null()); }, false},
      {"?true ?True", {"value"}, [](const Call& call) { return Json(call[0] == true); }, false},
      {"?false ?False", {"value"}, [](const Call& call) { return Json(call[0] == false); }, false},
      {"?boolean", {"value"}, [](const Call& call) { return Json(call[0].is_boolean()); }, false},
      {"?string", {"value"}, [](const Call& call) { return Json(call[0].is_string()); }, false},
      {"?mapping", {"value"}, [](const Call& call) { return Json(call[0].is_object()); }, false},
      {"?number",
       {"value"},
       [](const Call& call) { return Json(as_number(call[0]) || call[0].is_boolean()); },
       false},
      {"?iterable ?sequence",
       {"value"},
       [](const Call& call) { return Json(call[0].is_structured() || call[0].is_string()); },
       false},
      {"?eq ?equalto ?==",
       {"value", "other"},
       [](const Call& call) { return Json(are_related(call[0], "==", call[1])); }},
      {"?even", {"value"}, is_divisible<true>},
      {"?odd", {"value"}, is_divisible<false>},
      {"?divisibleby", {"value", "num"}, is_divisible<true>},
  };
}

}  // namespace

const Builtin& builtin_spelled(const std::string& spelling) {
  static const auto by_spelling = [] {
    std::map<std::string_view, Builtin> all;
    for (const std::vector<Builtin>& group : {text_builtins(), data_builtins()}) {
      for (const Builtin& builtin : group) {
        for (const std::string_view each : split(builtin.spellings, ' ')) all.emplace(each, builtin);
      }
    }
    return all;
  }();
  const auto found = by_spelling.find(spelling);
  if (found != by_spelling.end()) return found->second;

  const auto kind_of = [](std::string_view name) -> std::string_view {
    return name[0] == '.' ? "method" : name[0] == '|' ? "filter" : name[0] == '?' ? "test" : "function";
  };
  const size_t mark = kind_of(spelling) == "function" ? 0 : 1;
  std::vector<std::string> names;
  for (const auto& entry : by_spelling) {
    if (kind_of(entry.first) == kind_of(spelling)) names.emplace_back(entry.first.substr(mark));
  }
  const std::string name = abbreviated(spelling.substr(mark), 60);
  throw Error(fmt::format("the {} '{}' is not supported", kind_of(spelling), name),
              fmt::format("The nearest is '{}'.", nearest_name(name, names)));
}

}  // namespace trodden::query::python
