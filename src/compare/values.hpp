#pragma once

// Walking, hashing, rewriting and comparing JSON values.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "trodden/query/jsonpath.hpp"
#include "trodden/support/json.hpp"

namespace trodden::compare {

/// The same on every machine, and for values that same_json finds equal.
using Hash = uint64_t;
using Hashes = std::unordered_set<Hash>;
Hash hash_text(std::string_view text);
Hash hash_json(const Json& value);
Hash combined(Hash first, Hash second);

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

/// A place where two values differ. A side that lacks it is null.
struct Difference {
  const query::NodePath& path;
  const Json* before;
  const Json* after;

  /// The nearest member name.
  std::string_view key() const;
};

enum class Lists {
  whole,     ///< One that changed its length or only its order is one difference.
  by_index,  ///< The elements that both sides have are compared.
};
void for_each_difference(const Json& before, const Json& after, Lists lists,
                         const std::function<void(const Difference&)>& visit);

bool is_permutation_of(const Json& before, const Json& after);
/// The path with `[*]` for each index.
std::string wildcard_path(const query::NodePath& path);
/// "$.amount: 49 → 490".
std::string difference_text(const Difference& difference);
/// Short enough for a sentence.
std::string brief(const Json& value);

}  // namespace trodden::compare
