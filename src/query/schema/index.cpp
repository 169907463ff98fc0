#include "query/schema/index.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "query/fuel.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::schema {
namespace {

constexpr std::string_view unnamed_address = "schema:/";
constexpr size_t max_address_bytes = 2048;

[[noreturn]] void refuse(const std::string& problem, std::string hint = "") {
  throw Error("invalid JSON Schema: " + problem, std::move(hint));
}

struct Uri {
  std::string document;
  std::string fragment;  ///< Percent-decoded.
};

std::string without_dot_segments(std::string_view path) {
  std::vector<std::string_view> kept;
  for (const std::string_view segment : split(path, '/')) {
    if (segment == ".." && kept.size() > 1) kept.pop_back();
    if (segment != ".." && segment != ".") kept.push_back(segment);
  }
  return fmt::format("{}", fmt::join(kept, "/"));
}

std::string resolve_document(std::string_view base, std::string_view reference) {
  if (reference.empty()) return std::string(base);
  if (reference.find(':') < reference.find_first_of("/?")) return std::string(reference);
  base = base.substr(0, base.find('?'));
  size_t path_start = base.find(':') + 1;
  if (reference.starts_with("//")) return std::string(base.substr(0, path_start)).append(reference);
  if (base.substr(path_start).starts_with("//")) {
    path_start = std::min(base.find('/', path_start + 2), base.size());
  }
  const std::string_view path = base.substr(path_start);
  const std::string_view folder = path.empty() ? "/" : path.substr(0, path.rfind('/') + 1);
  const std::string merged = std::string(reference.starts_with('/') ? "" : folder).append(reference);
  return std::string(base.substr(0, path_start)) + without_dot_segments(merged);
}

/// RFC 3986 reference resolution. `base` has a scheme and no fragment.
Uri resolve_uri(std::string_view base, std::string_view reference) {
  const size_t hash = reference.find('#');
  return {resolve_document(base, reference.substr(0, hash)),
          hash == std::string_view::npos ? "" : percent_decoded(reference.substr(hash + 1))};
}

/// ECMA-262 writes a code point as \u00e9, and PCRE2 as \x{00e9}.
Regex compile_pattern(const std::string& pattern) {
  static const Regex escape(R"(\\(?:u[0-9a-fA-F]{4}|\\))");
  return Regex(escape.replace(pattern, [](std::string_view match) {
    return match[1] == 'u' ? fmt::format("\\x{{{}}}", match.substr(2)) : std::string(match);
  }));
}

Draft declared_draft(const Json& schema, Draft inherited) {
  const std::string address = string_member(schema, "$schema");
  if (address.empty()) return inherited;
  if (const std::optional<Draft> draft = draft_at(address)) return *draft;
  throw Error(fmt::format("unsupported JSON Schema dialect '{}'", abbreviated(address, 80)),
              "Use draft 7 or 2020-12, or leave $schema out.");
}

const Json* find_in(const Resource& resource, const std::string& fragment) {
  if (!fragment.empty() && fragment[0] != '/') {
    const auto anchor = resource.anchors.find(fragment);
    return anchor == resource.anchors.end() ? nullptr : anchor->second;
  }
  try {
    return &resource.root->at(Json::json_pointer(fragment));
  } catch (const Json::exception&) {
    return nullptr;
  }
}

class Indexer {
 public:
  Index run(const Json& document) && {
    add(document, Draft::unstated, resource_at(std::string(unnamed_address), document));
    for (; !unresolved_.empty(); unresolved_.pop_front()) {
      resolve(*unresolved_.front(), "$ref");
      resolve(*unresolved_.front(), "$dynamicRef");
    }
    return std::move(index_);
  }

 private:
  Resource& resource_at(const std::string& address, const Json& root) {
    if (address.size() > max_address_bytes) refuse("an '$id' is too long");
    Resource& resource = index_.resources.try_emplace(address, Resource{address, &root}).first->second;
    if (resource.root != &root) refuse(fmt::format("two schemas have the '$id' '{}'", address));
    return resource;
  }

  void add(const Json& schema, Draft inherited, Resource& parent) {
    const Nesting level(depth_, max_json_depth, "the JSON Schema");
    if (index_.subschemas.contains(&schema)) return;
    const Draft draft = declared_draft(schema, inherited);
    if (const auto problem = keyword_problem(schema, draft)) refuse(*problem);
    if (schema.is_boolean()) return;
    if (schema.contains("$recursiveRef")) throw Error("unsupported JSON Schema keyword '$recursiveRef'");

    Subschema& subschema = index_.subschemas[&schema];
    const bool only_refers = draft == Draft::seven && schema.contains("$ref");
    for (const auto& [name, value] : schema.get_ref<const Json::object_t&>()) {
      if (const auto meant = keyword_meant_by(name, draft)) {
        refuse(fmt::format("unknown keyword '{}'", abbreviated(name, 80)),
               fmt::format("Did you mean '{}'?", *meant));
      }
      if (only_refers ? name == "$ref" : has_keyword(draft, name)) subschema.keywords[name] = &value;
    }
    Resource& resource = declare_names(schema, subschema, parent);
    subschema.draft = draft;
    subschema.resource = &resource;
    compile_patterns(subschema);
    unresolved_.push_back(&subschema);
    for_each_subschema(schema, draft, [&](const Json& each) { add(each, draft, resource); });
  }

  Resource& declare_names(const Json& schema, const Subschema& subschema, Resource& parent) {
    Resource* resource = &parent;
    if (const Json* id = subschema["$id"]) {
      const Uri uri = resolve_uri(parent.address, as_text(*id));
      if (uri.document != parent.address) resource = &resource_at(uri.document, schema);
      if (!uri.fragment.empty()) resource->anchors[uri.fragment] = &schema;
    }
    if (const Json* name = subschema["$anchor"]) resource->anchors[as_text(*name)] = &schema;
    if (const Json* name = subschema["$dynamicAnchor"]) {
      resource->anchors.emplace(as_text(*name), &schema);
      resource->dynamic_anchors[as_text(*name)] = &schema;
    }
    return *resource;
  }

  void compile_patterns(const Subschema& subschema) {
    const auto compile = [this](const std::string& pattern) {
      if (!index_.patterns.contains(pattern)) index_.patterns.emplace(pattern, compile_pattern(pattern));
    };
    if (const Json* pattern = subschema["pattern"]) compile(as_text(*pattern));
    if (const Json* by_pattern = subschema["patternProperties"]) {
      for (const auto& entry : by_pattern->items()) compile(entry.key());
    }
  }

  void resolve(Subschema& subschema, std::string_view keyword) {
    if (subschema[keyword] == nullptr) return;
    const std::string written = as_text(*subschema[keyword]);
    const Uri uri = resolve_uri(subschema.resource->address, written);
    const auto found = index_.resources.find(uri.document);
    if (found == index_.resources.end()) {
      const std::optional<Draft> metaschema = uri.fragment.empty() ? draft_at(uri.document) : std::nullopt;
      if (!metaschema) {
        throw Error(
            fmt::format("unsupported remote reference '{}' in a JSON Schema", abbreviated(written, 80)),
            "Other files and addresses are never read. Copy that schema under $defs.");
      }
      subschema.references.push_back({nullptr, *metaschema});
      return;
    }
    Resource& resource = found->second;
    const Json* target = find_in(resource, uri.fragment);
    if (target == nullptr) refuse(fmt::format("'{}' refers to nothing", abbreviated(written, 80)));
    add(*target, subschema.draft, resource);
    const bool dynamic = keyword == "$dynamicRef" && string_member(*target, "$dynamicAnchor") == uri.fragment;
    subschema.references.push_back({target, subschema.draft, dynamic ? uri.fragment : ""});
  }

  Index index_;
  std::deque<Subschema*> unresolved_;
  int depth_ = 0;
};

}  // namespace

Index index_of(const Json& document) { return Indexer().run(document); }

}  // namespace trodden::query::schema
