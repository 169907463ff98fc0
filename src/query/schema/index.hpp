#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "query/schema/keywords.hpp"
#include "trodden/support/regex.hpp"

namespace trodden::query::schema {

/// A schema with an address of its own, and the anchors that it declares.
struct Resource {
  std::string address;
  const Json* root = nullptr;
  std::map<std::string, const Json*> anchors;
  std::map<std::string, const Json*> dynamic_anchors;
};

struct Reference {
  const Json* target = nullptr;  ///< Null where the reference is to the metaschema of the draft below.
  Draft metaschema = Draft::unstated;
  std::string dynamic_anchor;  ///< Set where an outer resource may override the target.
};

/// One object schema, checked and resolved.
struct Subschema {
  Draft draft = Draft::unstated;
  const Resource* resource = nullptr;
  std::map<std::string_view, const Json*> keywords;  ///< Those that count in its draft.
  std::vector<Reference> references;

  const Json* operator[](std::string_view keyword) const {
    const auto found = keywords.find(keyword);
    return found == keywords.end() ? nullptr : found->second;
  }
};

/// Everything in it points into the document that it was made from.
struct Index {
  std::map<std::string, Resource> resources;  ///< By address.
  std::unordered_map<const Json*, Subschema> subschemas;
  std::map<std::string, Regex> patterns;
};

/// Throws Error on anything malformed, remote or unsupported.
Index index_of(const Json& document);

}  // namespace trodden::query::schema
