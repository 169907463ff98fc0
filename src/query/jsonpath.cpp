#include "trodden/query/jsonpath.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "query/cursor.hpp"
#include "query/fuel.hpp"
#include "query/jsonpath_syntax.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query {
namespace jsonpath {
namespace {

constexpr size_t regex_compile_steps = 20;

/// A node, linked to its parent so that only the paths of results are ever built.
struct LinkedNode {
  const Json* value = nullptr;
  const LinkedNode* parent = nullptr;
  const std::string* name = nullptr;
  size_t index = 0;
};
using LinkedNodes = std::vector<const LinkedNode*>;

/// An I-Regexp (RFC 9485) in PCRE2's terms. The RFC has a bad pattern match nothing.
std::optional<Regex> compile_iregexp(const std::string& pattern, bool whole) {
  std::string translated;
  bool in_class = false;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (c == '[' || c == ']') in_class = c == '[';
    translated += c == '.' && !in_class ? "[^\\n\\r]" : pattern.substr(i, c == '\\' ? 2 : 1);
    if (c == '\\') ++i;
  }
  try {
    const Regex anywhere(translated);
    return whole ? Regex("\\A(?:" + translated + ")\\z") : anywhere;
  } catch (const Error&) {
    return std::nullopt;
  }
}

class Evaluator {
 public:
  explicit Evaluator(const Json& root) : root_(root), fuel_("the JSONPath", root) {}

  std::vector<Node> nodes_of(const Query& query) {
    std::vector<Node> nodes;
    for (const LinkedNode* linked : run(query, root_)) {
      Node& node = nodes.emplace_back(Node{linked->value});
      for (; linked->parent != nullptr; linked = linked->parent) {
        if (linked->name != nullptr) node.path.emplace_back(*linked->name);
        if (linked->name == nullptr) node.path.emplace_back(linked->index);
      }
      fuel_.spend(node.path.size() / 8);
      std::reverse(node.path.begin(), node.path.end());
    }
    return nodes;
  }

 private:
  const LinkedNode* keep(const LinkedNode& linked) {
    fuel_.spend();
    return &visited_.emplace_back(linked);
  }

  LinkedNodes run(const Query& query, const Json& current) {
    LinkedNodes found{keep({query.from_root ? &root_ : &current})};
    for (const Segment& segment : query.segments) {
      LinkedNodes next;
      for (const LinkedNode* linked : found) apply(segment, *linked, next);
      if (next.empty()) return next;
      found = std::move(next);
    }
    return found;
  }

  void apply(const Segment& segment, const LinkedNode& linked, LinkedNodes& found) {
    fuel_.spend(segment.selectors.size());
    if (!linked.value->is_structured()) return;
    for (const Selector& selector : segment.selectors) {
      std::visit([&](const auto& each) { this->select(each, linked, found); }, selector);
    }
    if (!segment.descends) return;
    for (const LinkedNode* child : children_of(linked)) apply(segment, *child, found);
  }

  LinkedNodes children_of(const LinkedNode& linked) {
    LinkedNodes children;
    for (auto child = linked.value->begin(); child != linked.value->end(); ++child) {
      const std::string* name = linked.value->is_object() ? &child.key() : nullptr;
      children.push_back(keep({&*child, &linked, name, children.size()}));
    }
    return children;
  }

  void select(const std::string& name, const LinkedNode& linked, LinkedNodes& found) {
    const auto child = linked.value->find(name);
    if (child != linked.value->end()) found.push_back(keep({&*child, &linked, &name}));
  }

  void select(int64_t index, const LinkedNode& linked, LinkedNodes& found) {
    const auto size = static_cast<int64_t>(linked.value->size());
    if (!linked.value->is_array() || index < -size || index >= size) return;
    const auto position = static_cast<size_t>(index < 0 ? index + size : index);
    found.push_back(keep({&(*linked.value)[position], &linked, nullptr, position}));
  }

  void select(Wildcard /*all*/, const LinkedNode& linked, LinkedNodes& found) {
    const LinkedNodes children = children_of(linked);
    found.insert(found.end(), children.begin(), children.end());
  }

  void select(const Slice& slice, const LinkedNode& linked, LinkedNodes& found) {
    if (!linked.value->is_array() || slice.step == 0) return;
    const auto size = static_cast<int64_t>(linked.value->size());
    const bool forward = slice.step > 0;
    const int64_t lowest = forward ? 0 : -1;
    const int64_t highest = lowest + size;
    const auto bound = [&](int64_t at) { return std::clamp(at < 0 ? at + size : at, lowest, highest); };
    const int64_t start = slice.start ? bound(*slice.start) : (forward ? lowest : highest);
    const int64_t end = slice.end ? bound(*slice.end) : (forward ? highest : lowest);
    for (int64_t i = start; forward ? i < end : i > end; i += slice.step) select(i, linked, found);
  }

  void select(const Term& filter, const LinkedNode& linked, LinkedNodes& found) {
    for (const LinkedNode* child : children_of(linked)) {
      const size_t kept = visited_.size();
      if (holds(filter, *child->value)) found.push_back(child);
      visited_.resize(kept);
    }
  }

  bool holds(const Term& term, const Json& current) {
    fuel_.spend();
    const auto& operands = term.operands;
    const auto operand_holds = [&](const Term& operand) { return holds(operand, current); };
    switch (term.kind) {
      case Term::Kind::any: return std::any_of(operands.begin(), operands.end(), operand_holds);
      case Term::Kind::all: return std::all_of(operands.begin(), operands.end(), operand_holds);
      case Term::Kind::negation: return !operand_holds(operands[0]);
      case Term::Kind::query: return !run(term.query, current).empty();
      default: break;
    }
    Json left_result;
    Json right_result;
    return related(term.kind, value_of(operands[0], current, left_result),
                   value_of(operands[1], current, right_result));
  }

  /// A null pointer is the RFC's "Nothing".
  bool related(Term::Kind relation, const Json* left, const Json* right) {
    const bool both = left != nullptr && right != nullptr;
    if (both) fuel_.spend(weight_of(*left));
    const auto equal = [&] { return both ? same_json(*left, *right) : left == right; };
    const auto order = both ? order_of(*left, *right) : std::partial_ordering::unordered;
    switch (relation) {
      case Term::Kind::equal: return equal();
      case Term::Kind::unequal: return !equal();
      case Term::Kind::less: return std::is_lt(order);
      case Term::Kind::at_most: return std::is_lt(order) || equal();
      case Term::Kind::greater: return std::is_gt(order);
      case Term::Kind::at_least: return std::is_gt(order) || equal();
      default: return both && matches(*left, *right, relation == Term::Kind::match);
    }
  }

  bool matches(const Json& text, const Json& pattern, bool whole) {
    if (!text.is_string() || !pattern.is_string()) return false;
    const auto [entry, added] = patterns_.try_emplace({&pattern, whole});
    if (added) {
      fuel_.spend(weight_of(pattern) + regex_compile_steps);
      entry->second = compile_iregexp(pattern.get_ref<const std::string&>(), whole);
    }
    return entry->second && entry->second->found_in(text.get_ref<const std::string&>());
  }

  /// `result` holds a value that is in neither the query nor the document.
  const Json* value_of(const Term& term, const Json& current, Json& result) {
    if (term.kind == Term::Kind::literal) return &term.literal;
    if (term.kind == Term::Kind::length) {
      const Json* measured = value_of(term.operands[0], current, result);
      if (measured != nullptr && measured->is_structured()) return &(result = measured->size());
      if (measured == nullptr || !measured->is_string()) return nullptr;
      fuel_.spend(weight_of(*measured));
      return &(result = code_point_count(measured->get_ref<const std::string&>()));
    }
    const LinkedNodes found =
        run(term.kind == Term::Kind::query ? term.query : term.operands[0].query, current);
    if (term.kind == Term::Kind::count) return &(result = found.size());
    return found.size() == 1 ? found[0]->value : nullptr;
  }

  const Json& root_;
  Fuel fuel_;
  std::deque<LinkedNode> visited_;
  std::map<std::pair<const Json*, bool>, std::optional<Regex>> patterns_;
};

std::string member_text(const std::string& name) {
  if (!name.empty() && is_name_start(name[0]) && std::all_of(name.begin(), name.end(), is_name_part)) {
    return "." + valid_utf8(name);
  }
  const std::string quoted = to_text(name);
  const std::string inner = replace_all(std::string_view(quoted).substr(1, quoted.size() - 2), "\\\"", "\"");
  return "['" + replace_all(inner, "'", "\\'") + "']";
}

}  // namespace
}  // namespace jsonpath

std::string path_text(const NodePath& path) {
  std::string text = "$";
  for (const auto& step : path) {
    const auto* name = std::get_if<std::string>(&step);
    text += name != nullptr ? jsonpath::member_text(*name) : fmt::format("[{}]", std::get<size_t>(step));
  }
  return text;
}

struct JsonPath::Parsed {
  std::string text;
  jsonpath::Query query;
};

JsonPath::JsonPath(std::string_view query)
    : parsed_(std::make_shared<const Parsed>(Parsed{std::string(query), jsonpath::parse(query)})) {}

JsonPath JsonPath::from_rule(std::string_view name_or_query) {
  // A name such as $filter is an argument, not a query.
  const bool is_query = name_or_query.starts_with('$') && !is_name_start(Cursor{name_or_query}.peek(1));
  return is_query ? JsonPath(name_or_query) : JsonPath(path_text({std::string(name_or_query)}));
}

const std::string& JsonPath::text() const { return parsed_->text; }

std::vector<Node> JsonPath::select(const Json& root) const {
  return jsonpath::Evaluator(root).nodes_of(parsed_->query);
}

}  // namespace trodden::query
