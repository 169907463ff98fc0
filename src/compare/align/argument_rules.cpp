#include "compare/align/argument_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trodden/project/yaml_writer.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/text.hpp"
#include "trodden/values/prose.hpp"

namespace trodden::compare {
namespace {

Places places_selected(const std::vector<query::JsonPath>& queries, const Json& args) {
  Places places;
  for (const query::JsonPath& query : queries) {
    for (query::Node& node : query.select(args)) places.insert(std::move(node.path));
  }
  return places;
}

Json& value_at(Json& root, const query::NodePath& path, size_t depth) {
  Json* value = &root;
  for (size_t i = 0; i < depth; ++i) {
    value = std::visit([&](const auto& segment) { return &value->at(segment); }, path[i]);
  }
  return *value;
}

/// Any order will do, as long as both runs use it. Strings sort as a reader would expect.
void sort_list(Json& list) {
  if (!list.is_array()) return;
  std::vector<std::pair<Hash, Json>> items;
  for (Json& item : list) {
    const Hash hash = item.is_string() ? 0 : hash_json(item) | 1U;
    items.emplace_back(hash, std::move(item));
  }
  std::ranges::sort(items, [](const auto& a, const auto& b) {
    return a.first == 0 && b.first == 0 ? a.second < b.second : a.first < b.first;
  });
  for (size_t i = 0; i < items.size(); ++i) list[i] = std::move(items[i].second);
}

/// A simple path needs no quotes either.
std::string yaml_scalar(const std::string& text) {
  if (text.starts_with("$.") && text.find_first_of("[ ") == text.npos) return text;
  return std::string(trim(project::to_yaml(text)));
}

std::string tool_rule(const std::string& tool, std::string_view key, const std::string& value) {
  return fmt::format("tools: {{{}: {{{}: {}}}}}", yaml_scalar(tool), key, value);
}

constexpr std::string_view piece_separators = "/?&=#.";

/// In a pattern, `*` stands for the text between two separators.
bool fits_pattern(std::string_view text, std::string_view pattern) {
  const std::vector<std::string_view> given = pieces_of(text);
  const std::vector<std::string_view> wanted = pieces_of(pattern);
  return std::equal(given.begin(), given.end(), wanted.begin(), wanted.end(),
                    [](std::string_view piece, std::string_view place) {
                      return piece == place || (place == "*" && !is_piece_separator(piece));
                    });
}

}  // namespace

const ArgumentRules::MergedRule& ArgumentRules::merged_rule(const Step& call) {
  const std::string tool = call.full_name();
  if (const auto known = merged_.find(tool); known != merged_.end()) return known->second;
  MergedRule merged;
  for (const project::ToolRule& rule : rules_.tools) {
    if (!call.is_named(rule.name)) continue;
    std::ranges::copy(rule.text, std::back_inserter(merged.text));
    std::ranges::copy(rule.ignore, std::back_inserter(merged.ignore));
    std::ranges::copy(rule.unordered, std::back_inserter(merged.unordered));
    if (rule.defaults.is_object()) merged.defaults.update(rule.defaults);
    // The first to fill a member wins, and a later rule outranks an earlier one.
    merged.nested_defaults.insert(merged.nested_defaults.begin(), rule.nested_defaults.begin(),
                                  rule.nested_defaults.end());
  }
  if (const auto freed = freed_.find(call.name); freed != freed_.end()) {
    for (const std::string& path : freed->second.text)
      merged.text.push_back(query::JsonPath::from_rule(path));
    for (const std::string& path : freed->second.ignore)
      merged.freed_ids.push_back(merged.ignore.emplace_back(query::JsonPath::from_rule(path)));
    for (const auto& [path, patterns] : freed->second.like)
      merged.patterns.emplace_back(merged.freed_ids.emplace_back(query::JsonPath::from_rule(path)),
                                   &patterns);
  }
  if (rules_.judge.kind == project::Judge::Kind::ignore)
    std::ranges::copy(merged.text, std::back_inserter(merged.ignore));
  return merged_.emplace(tool, std::move(merged)).first->second;
}

Places ArgumentRules::apply(const Step& call, LazyCopy& args) {
  if (rules_.tools.empty() && freed_.empty()) return {};
  const MergedRule& rule = merged_rule(call);
  if (args->is_object() || args->is_null()) {
    for (auto fallback = rule.defaults.begin(); fallback != rule.defaults.end(); ++fallback) {
      if (!args->contains(fallback.key())) args.edit()[fallback.key()] = *fallback;
    }
  }
  for (const project::NestedDefault& fallback : rule.nested_defaults) {
    for (const query::NodePath& place : places_selected({fallback.objects}, *args)) {
      Json& object = value_at(args.edit(), place, place.size());
      if (object.is_object()) object.emplace(fallback.name, fallback.value);
    }
  }
  for (const auto& [path, patterns] : rule.patterns) {
    for (const query::NodePath& place : places_selected({path}, *args)) {
      Json& value = value_at(args.edit(), place, place.size());
      const auto fits = [&](const std::string& pattern) { return fits_pattern(as_text(value), pattern); };
      if (const auto found = std::find_if(patterns->begin(), patterns->end(), fits); found != patterns->end())
        value = *found;
    }
  }
  if (const Places ignored = places_selected(rule.ignore, *args); !ignored.empty()) {
    args.assign(without(*args, ignored));
  }
  const Places unordered = places_selected(rule.unordered, *args);
  // In reverse, a list is sorted after those inside it.
  for (auto place = unordered.rbegin(); place != unordered.rend(); ++place) {
    sort_list(value_at(args.edit(), *place, place->size()));
  }
  return places_selected(rule.text, *args);
}

Places ArgumentRules::freed_ids(const Step& call) {
  return freed_.contains(call.name) ? places_selected(merged_rule(call).freed_ids, call.args) : Places();
}

std::set<std::string> ArgumentRules::loose_arguments(const Step& call) {
  const MergedRule& rule = merged_rule(call);
  const Json& args = call.args;
  std::set<std::string> names;
  std::vector<query::JsonPath> with_defaults;
  for (const project::NestedDefault& fallback : rule.nested_defaults)
    with_defaults.push_back(fallback.objects);
  for (const auto* queries :
       {&rule.ignore, &rule.freed_ids, &rule.text, &rule.unordered, &std::as_const(with_defaults)}) {
    for (const query::NodePath& place : places_selected(*queries, args)) {
      if (!place.empty()) names.insert(std::get<std::string>(place.front()));
    }
  }
  for (auto fallback = rule.defaults.begin(); fallback != rule.defaults.end(); ++fallback) {
    if (!args.contains(fallback.key()) || same_json(args[fallback.key()], *fallback))
      names.insert(fallback.key());
  }
  return names;
}

Json without(Json value, const Places& places) {
  // In reverse, a value goes after those inside it, and an element after those that follow it.
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    if (place->empty()) return {};
    Json& parent = value_at(value, *place, place->size() - 1);
    if (const auto* name = std::get_if<std::string>(&place->back())) {
      parent.erase(*name);
    } else if (const size_t index = std::get<size_t>(place->back()); index + 1 == parent.size()) {
      parent.erase(index);
    } else {
      parent[index] = nullptr;
    }
  }
  return value;
}

bool is_within(query::NodePath path, const Places& places) {
  while (!path.empty() && !places.contains(path)) path.pop_back();
  return places.contains(path);
}

std::string rule_to_free(const std::string& tool, const Difference& difference) {
  if (difference.path.empty()) return "";
  const std::string key(difference.key());
  const std::string path = wildcard_path(difference.path);
  const std::string place = "[" + yaml_scalar(path == "$." + key ? key : path) + "]";
  if (difference.before == nullptr || difference.after == nullptr) {
    const Json& given = difference.before == nullptr ? *difference.after : *difference.before;
    const bool could_be_default = difference.path.size() == 1 && to_text(given) == brief(given) &&
                                  !(given.is_string() && values::is_prose(key, as_text(given)));
    if (!could_be_default) return tool_rule(tool, "ignore", place);
    return tool_rule(tool, "defaults", fmt::format("{{{}: {}}}", yaml_scalar(key), to_text(given)));
  }
  if (is_permutation_of(*difference.before, *difference.after)) return tool_rule(tool, "unordered", place);
  const auto is_text = [&](const Json& value) {
    return value.is_string() && values::is_prose(key, as_text(value));
  };
  return tool_rule(tool, is_text(*difference.before) || is_text(*difference.after) ? "text" : "ignore",
                   place);
}

std::string rule_to_read(const std::string& tool) { return tool_rule(tool, "effect", "read"); }

bool is_piece_separator(std::string_view piece) { return is_one_of(piece.front(), piece_separators); }

std::vector<std::string_view> pieces_of(std::string_view text) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, std::max<size_t>(1, text.find_first_of(piece_separators))));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

}  // namespace trodden::compare
