#pragma once

// Visiting and rewriting the scalars of a JSON value.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "trodden/support/json.hpp"

namespace trodden {

/// Whether `test(key, leaf)` holds for a scalar. `key` names the nearest member that holds it.
template <class Test>
bool any_leaf(const Json& value, const Test& test, std::string_view key = "") {
  if (!value.is_structured()) return test(key, value);
  for (auto child = value.begin(); child != value.end(); ++child) {
    if (any_leaf(*child, test, value.is_object() ? std::string_view(child.key()) : key)) return true;
  }
  return false;
}

template <class Visit>
void for_each_leaf(const Json& value, const Visit& visit) {
  any_leaf(value, [&](std::string_view key, const Json& leaf) {
    visit(key, leaf);
    return false;
  });
}

/// A leaf's replacement, or nothing where it stays.
using LeafRewrite = std::function<std::optional<Json>(std::string_view key, const Json& leaf)>;
void rewrite_leaves(Json& value, const LeafRewrite& rewrite, std::string_view key = "");
/// A member's new name, or nothing where it stays.
using KeyRewrite = std::function<std::optional<std::string>(const std::string& key)>;

/// Refers to a value, and copies it only when it is first edited. Most never are.
class LazyCopy {
 public:
  explicit LazyCopy(const Json& original) : value_(&original) {}

  const Json& operator*() const { return *value_; }
  const Json* operator->() const { return value_; }
  Json& edit();
  void assign(Json value);
  void rewrite(const LeafRewrite& rewrite);
  /// Two members that would come to share a name stay two.
  void rename_members(const KeyRewrite& rewrite);
  void normalize_unicode();

 private:
  const Json* value_;
  std::unique_ptr<Json> copy_;
};

}  // namespace trodden
