#include "trodden/query/json_schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "query/fuel.hpp"
#include "query/schema/assertions.hpp"
#include "query/schema/index.hpp"
#include "trodden/query/jsonpath.hpp"

namespace trodden::query {
namespace schema {
namespace {

constexpr int max_applied_schemas = max_json_depth * 4;
constexpr size_t max_violations = 100;

/// Applies schemas to an instance. A schema holds if applying it adds no violation.
class Validator {
 public:
  Validator(const Index& index, const Json& instance) : index_(index), fuel_("the JSON Schema", instance) {}

  std::vector<SchemaViolation> run(const Json& schema, const Json& instance) && {
    apply(schema, instance);
    return std::move(violations_);
  }

 private:
  void violate(std::string message) {
    ++violation_count_;
    if (probes_ > 0 || violations_.size() >= max_violations) return;
    violations_.push_back({path_text(path_), std::move(message)});
  }

  /// Whether the schema holds. If it does not, it leaves no trace.
  bool probe(const Json& schema, const Json& value) {
    const size_t count = violation_count_;
    const size_t evaluated = evaluated_.size();
    ++probes_;
    apply(schema, value);
    --probes_;
    const bool holds = std::exchange(violation_count_, count) == count;
    if (!holds) evaluated_.resize(evaluated);
    return holds;
  }

  bool probe_without_annotations(const Json& schema, const Json& value) {
    const size_t evaluated = evaluated_.size();
    const bool holds = probe(schema, value);
    evaluated_.resize(evaluated);
    return holds;
  }

  void apply_to_child(const Json& schema, const Json& child, NodePath::value_type step) {
    const size_t evaluated = evaluated_.size();
    path_.push_back(std::move(step));
    apply(schema, child);
    path_.pop_back();
    evaluated_.resize(evaluated);
    evaluated_.push_back(&child);
  }

  void apply(const Json& schema, const Json& value) {
    const Nesting level(depth_, max_applied_schemas, "the JSON Schema's chain of references");
    fuel_.spend();
    if (schema.is_boolean()) {
      if (!schema.get<bool>()) violate("is not allowed");
      return;
    }
    const Subschema& subschema = index_.subschemas.at(&schema);
    const size_t first_evaluated = evaluated_.size();
    scope_.push_back(subschema.resource);
    for (std::string& message : broken_assertions(index_, subschema, value, fuel_))
      violate(std::move(message));
    for (const Reference& reference : subschema.references) follow(reference, value);
    apply_combinations(subschema, value);
    if (value.is_array()) apply_to_items(subschema, value);
    if (value.is_object()) apply_to_properties(subschema, value);
    if (value.is_structured()) apply_to_unevaluated(subschema, value, first_evaluated);
    scope_.pop_back();
  }

  void follow(const Reference& reference, const Json& value) {
    if (reference.target == nullptr) return apply_metaschema(reference.metaschema, value);
    if (!reference.dynamic_anchor.empty()) {
      for (const Resource* resource : scope_) {
        const auto outermost = resource->dynamic_anchors.find(reference.dynamic_anchor);
        if (outermost != resource->dynamic_anchors.end()) return apply(*outermost->second, value);
      }
    }
    apply(*reference.target, value);
  }

  void apply_metaschema(Draft draft, const Json& value) {
    fuel_.spend();
    if (const auto problem = keyword_problem(value, draft)) return violate("is not a schema: " + *problem);
    for_each_subschema(value, draft, [&](const Json& each) { apply_metaschema(draft, each); });
  }

  /// Tries every schema, since each one that holds counts for unevaluatedItems and unevaluatedProperties.
  ptrdiff_t count_holding(const Json& schemas, const Json& value) {
    return std::count_if(schemas.begin(), schemas.end(),
                         [&](const Json& each) { return probe(each, value); });
  }

  void apply_combinations(const Subschema& subschema, const Json& value) {
    if (const Json* all = subschema["allOf"]) {
      for (const Json& each : *all) apply(each, value);
    }
    if (const Json* any = subschema["anyOf"]; any != nullptr && count_holding(*any, value) == 0) {
      violate("must match at least one schema of anyOf");
    }
    if (const Json* one = subschema["oneOf"]) {
      const ptrdiff_t count = count_holding(*one, value);
      if (count != 1) violate(fmt::format("must match exactly one schema of oneOf, not {}", count));
    }
    if (const Json* forbidden = subschema["not"];
        forbidden != nullptr && probe_without_annotations(*forbidden, value)) {
      violate("must not match the schema under 'not'");
    }
    if (const Json* condition = subschema["if"]) {
      if (const Json* branch = subschema[probe(*condition, value) ? "then" : "else"]) apply(*branch, value);
    }
  }

  void apply_to_items(const Subschema& subschema, const Json& array) {
    const Json* leading = subschema["prefixItems"];
    const Json* rest = subschema["items"];
    if (rest != nullptr && rest->is_array()) leading = std::exchange(rest, subschema["additionalItems"]);
    for (size_t i = 0; i < array.size(); ++i) {
      const Json* schema = leading != nullptr && i < leading->size() ? &(*leading)[i] : rest;
      if (schema == nullptr) break;
      apply_to_child(*schema, array[i], i);
    }
    if (subschema["contains"] != nullptr) apply_contains(subschema, array);
  }

  void apply_contains(const Subschema& subschema, const Json& array) {
    size_t count = 0;
    for (const Json& item : array) {
      if (!probe_without_annotations(*subschema["contains"], item)) continue;
      evaluated_.push_back(&item);
      ++count;
    }
    const Json least = subschema["minContains"] != nullptr ? *subschema["minContains"] : Json(1);
    if (std::is_lt(order_of(count, least))) {
      violate(fmt::format("must have at least {} matching 'contains', not {}", to_text(least), count));
    }
    if (const Json* most = subschema["maxContains"]; most != nullptr && std::is_gt(order_of(count, *most))) {
      violate(fmt::format("must have at most {} matching 'contains', not {}", to_text(*most), count));
    }
  }

  void apply_to_properties(const Subschema& subschema, const Json& object) {
    for (const auto& [name, child] : object.get_ref<const Json::object_t&>()) {
      apply_to_property(subschema, name, child);
      if (const Json* names = subschema["propertyNames"];
          names != nullptr && !probe_without_annotations(*names, name)) {
        violate(fmt::format("must not have a property named '{}'", name));
      }
      for (const Json* dependencies : {subschema["dependentSchemas"], subschema["dependencies"]}) {
        if (dependencies == nullptr || !dependencies->contains(name)) continue;
        if (!dependencies->at(name).is_array()) apply(dependencies->at(name), object);
      }
    }
  }

  void apply_to_property(const Subschema& subschema, const std::string& name, const Json& child) {
    fuel_.spend();
    const size_t evaluated = evaluated_.size();
    if (const Json* by_name = subschema["properties"]; by_name != nullptr && by_name->contains(name)) {
      apply_to_child(by_name->at(name), child, name);
    }
    if (const Json* by_pattern = subschema["patternProperties"]) {
      fuel_.spend(by_pattern->size());
      for (const auto& [pattern, schema] : by_pattern->get_ref<const Json::object_t&>()) {
        if (index_.patterns.at(pattern).found_in(name)) apply_to_child(schema, child, name);
      }
    }
    const Json* additional = subschema["additionalProperties"];
    if (additional != nullptr && evaluated_.size() == evaluated) apply_to_child(*additional, child, name);
  }

  void apply_to_unevaluated(const Subschema& subschema, const Json& value, size_t first_evaluated) {
    const Json* schema = subschema[value.is_array() ? "unevaluatedItems" : "unevaluatedProperties"];
    if (schema == nullptr) return;
    const std::unordered_set<const Json*> done(evaluated_.begin() + static_cast<ptrdiff_t>(first_evaluated),
                                               evaluated_.end());
    fuel_.spend(evaluated_.size() - first_evaluated);
    size_t position = 0;
    for (auto child = value.begin(); child != value.end(); ++child, ++position) {
      if (done.contains(&*child)) continue;
      if (value.is_array()) apply_to_child(*schema, *child, position);
      if (value.is_object()) apply_to_child(*schema, *child, child.key());
    }
  }

  const Index& index_;
  Fuel fuel_;
  int depth_ = 0;
  int probes_ = 0;
  NodePath path_;
  std::vector<const Resource*> scope_;
  std::vector<const Json*> evaluated_;  ///< Children that some schema has been applied to.
  size_t violation_count_ = 0;
  std::vector<SchemaViolation> violations_;
};

}  // namespace
}  // namespace schema

struct JsonSchema::Compiled {
  explicit Compiled(Json document) : source(std::move(document)), index(schema::index_of(source)) {}

  Json source;
  schema::Index index;
};

JsonSchema::JsonSchema(Json schema) : compiled_(std::make_shared<const Compiled>(std::move(schema))) {}

const Json& JsonSchema::source() const { return compiled_->source; }

std::vector<SchemaViolation> JsonSchema::validate(const Json& instance) const {
  return schema::Validator(compiled_->index, instance).run(source(), instance);
}

}  // namespace trodden::query
