#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "trodden/support/json.hpp"

namespace trodden::query {

/// Where a value sits inside another: member names and array indices, from the root down.
using NodePath = std::vector<std::variant<std::string, size_t>>;

/// As a user would write it: `$.meta.sent_at`, `$.items[0]['unit price']`. JsonPath parses it back.
std::string path_text(const NodePath& path);

struct Node {
  const Json* value = nullptr;
  NodePath path;
};

/// An RFC 9535 query. Cheap to copy, and safe to share between threads.
class JsonPath {
 public:
  /// Throws Error, with the position, on a query that is not valid.
  explicit JsonPath(std::string_view query);
  /// A path in a rule: a query, or a bare argument name such as `body`.
  static JsonPath from_rule(std::string_view name_or_query);

  const std::string& text() const;
  /// The nodes point into `root`.
  std::vector<Node> select(const Json& root) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace trodden::query
