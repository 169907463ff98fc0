#include "query/schema/keywords.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "query/cursor.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::schema {
namespace {

bool is_schema(const Json& value) { return value.is_object() || value.is_boolean(); }
bool is_text(const Json& value) { return value.is_string(); }
bool is_flag(const Json& value) { return value.is_boolean(); }
bool is_list(const Json& value) { return value.is_array(); }
bool is_anything(const Json& /*value*/) { return true; }
bool is_numeric(const Json& value) { return as_number(value).has_value(); }
bool is_count(const Json& value) { return type_of(value) == "integer" && as_number(value) >= 0; }
bool is_divisor(const Json& value) { return as_number(value) > 0 && as_number(value) < 1e18; }

template <bool (*Fits)(const Json&)>
bool is_list_of(const Json& value) {
  return value.is_array() && std::all_of(value.begin(), value.end(), Fits);
}

template <bool (*Fits)(const Json&)>
bool is_map_of(const Json& value) {
  return value.is_object() && std::all_of(value.begin(), value.end(), Fits);
}

bool is_schema_list(const Json& value) { return is_list_of<is_schema>(value) && !value.empty(); }
bool is_schema_or_list(const Json& value) { return is_schema(value) || is_list_of<is_schema>(value); }
bool is_dependency(const Json& value) { return is_schema(value) || is_list_of<is_text>(value); }

bool is_type_name(const Json& value) {
  static const std::set<std::string> names{"null",    "boolean", "object", "array",
                                           "integer", "number",  "string"};
  return value.is_string() && names.contains(value.get<std::string>());
}
bool is_types(const Json& value) { return is_type_name(value) || is_list_of<is_type_name>(value); }

bool is_anchor(const Json& value) {
  const std::string name = value.is_string() ? value.get<std::string>() : "";
  return is_name_start(name[0]) && std::all_of(name.begin(), name.end(), [](char c) {
           return is_name_part(c) || c == '-' || c == '.';
         });
}

bool is_address(const Json& value) {
  if (!value.is_string()) return false;
  const auto& address = value.get_ref<const std::string&>();
  return address.find('#') >= address.size() - 1;
}

enum class Holds { no_schema, schemas, schemas_by_name };

struct Shape {
  bool (*fits)(const Json&);
  std::string_view description;
  Holds holds = Holds::no_schema;
};

constexpr Shape one_schema{is_schema, "a schema", Holds::schemas};
constexpr Shape schema_list{is_schema_list, "a list of schemas", Holds::schemas};
constexpr Shape schema_map{is_map_of<is_schema>, "an object of schemas", Holds::schemas_by_name};
constexpr Shape a_text{is_text, "a string"};
constexpr Shape a_number{is_numeric, "a number"};
constexpr Shape a_count{is_count, "a whole number, 0 or more"};
constexpr Shape an_anchor{is_anchor, "a plain name"};

using Keywords = std::map<std::string_view, Shape>;

const Keywords& shared_keywords() {
  static const Keywords keywords{
      {"$schema", a_text},
      {"$ref", a_text},
      {"$defs", schema_map},
      {"definitions", schema_map},
      {"type", {is_types, "null, boolean, object, array, integer, number or string, or a list of them"}},
      {"enum", {is_list, "a list"}},
      {"const", {is_anything, ""}},
      {"allOf", schema_list},
      {"anyOf", schema_list},
      {"oneOf", schema_list},
      {"not", one_schema},
      {"if", one_schema},
      {"then", one_schema},
      {"else", one_schema},
      {"multipleOf", {is_divisor, "a number above 0 and below 1e18"}},
      {"minimum", a_number},
      {"maximum", a_number},
      {"exclusiveMinimum", a_number},
      {"exclusiveMaximum", a_number},
      {"minLength", a_count},
      {"maxLength", a_count},
      {"pattern", a_text},
      {"minItems", a_count},
      {"maxItems", a_count},
      {"uniqueItems", {is_flag, "true or false"}},
      {"contains", one_schema},
      {"minProperties", a_count},
      {"maxProperties", a_count},
      {"required", {is_list_of<is_text>, "a list of names"}},
      {"properties", schema_map},
      {"patternProperties", schema_map},
      {"additionalProperties", one_schema},
      {"propertyNames", one_schema},
      {"dependencies", {is_map_of<is_dependency>, "an object of schemas or lists", Holds::schemas_by_name}}};
  return keywords;
}

const Keywords& keywords_of_draft_7() {
  static const Keywords keywords{{"$id", a_text},
                                 {"items", {is_schema_or_list, "a schema or a list of them", Holds::schemas}},
                                 {"additionalItems", one_schema}};
  return keywords;
}

const Keywords& keywords_of_2020() {
  static const Keywords keywords{
      {"$id", {is_address, "an address with no fragment"}},
      {"$anchor", an_anchor},
      {"$dynamicAnchor", an_anchor},
      {"$dynamicRef", a_text},
      {"prefixItems", schema_list},
      {"items", one_schema},
      {"minContains", a_count},
      {"maxContains", a_count},
      {"dependentRequired", {is_map_of<is_list_of<is_text>>, "an object of lists of names"}},
      {"dependentSchemas", schema_map},
      {"unevaluatedItems", one_schema},
      {"unevaluatedProperties", one_schema}};
  return keywords;
}

const Shape* shape_of(std::string_view name, Draft draft) {
  const auto in = [name](const Keywords& keywords) {
    const auto found = keywords.find(name);
    return found == keywords.end() ? nullptr : &found->second;
  };
  const Shape* shape = in(shared_keywords());
  if (shape == nullptr && draft != Draft::of_2020) shape = in(keywords_of_draft_7());
  if (shape == nullptr && draft != Draft::seven) shape = in(keywords_of_2020());
  return shape;
}

}  // namespace

std::optional<Draft> draft_at(std::string_view address) {
  if (address.ends_with('#')) address.remove_suffix(1);
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (address.starts_with(scheme)) address.remove_prefix(scheme.size());
  }
  if (address == "json-schema.org/draft-07/schema") return Draft::seven;
  if (address == "json-schema.org/draft/2020-12/schema") return Draft::of_2020;
  return std::nullopt;
}

bool has_keyword(Draft draft, std::string_view name) { return shape_of(name, draft) != nullptr; }

std::optional<std::string_view> keyword_meant_by(std::string_view name, Draft draft) {
  if (has_keyword(draft, name)) return std::nullopt;
  for (const Keywords* keywords : {&shared_keywords(), &keywords_of_draft_7(), &keywords_of_2020()}) {
    for (const auto& entry : *keywords) {
      if (has_keyword(draft, entry.first) && is_misspelling(name, entry.first)) return entry.first;
    }
  }
  return std::nullopt;
}

std::optional<std::string> keyword_problem(const Json& schema, Draft draft) {
  const auto shown = [](const Json& value) { return abbreviated(to_text(value), 60); };
  if (!is_schema(schema)) return "a schema must be an object or a boolean, not " + shown(schema);
  if (schema.is_boolean()) return std::nullopt;
  for (const auto& [name, value] : schema.get_ref<const Json::object_t&>()) {
    const Shape* shape = shape_of(name, draft);
    if (shape == nullptr || shape->fits(value)) continue;
    return fmt::format("'{}' must be {}, not {}", name, shape->description, shown(value));
  }
  return std::nullopt;
}

void for_each_subschema(const Json& schema, Draft draft, const std::function<void(const Json&)>& visit) {
  if (!schema.is_object()) return;
  for (const auto& [name, value] : schema.get_ref<const Json::object_t&>()) {
    const Shape* shape = shape_of(name, draft);
    if (shape == nullptr || shape->holds == Holds::no_schema) continue;
    if (shape->holds == Holds::schemas && !value.is_array()) {
      visit(value);
      continue;
    }
    for (const Json& each : value) {
      if (is_schema(each)) visit(each);
    }
  }
}

std::string_view type_of(const Json& value) {
  const std::optional<double> number = as_number(value);
  if (!number) return value.type_name();
  return std::trunc(*number) == *number ? "integer" : "number";
}

}  // namespace trodden::query::schema
