#include "trodden/support/json_leaves.hpp"

#include <set>
#include <vector>

#include "trodden/support/characters.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden {
namespace {

bool has_key_to_rewrite(const Json& value, const KeyRewrite& rewrite) {
  if (!value.is_structured()) return false;
  for (auto child = value.begin(); child != value.end(); ++child) {
    if ((value.is_object() && rewrite(child.key())) || has_key_to_rewrite(*child, rewrite)) return true;
  }
  return false;
}

void rewrite_keys(Json& value, const KeyRewrite& rewrite) {
  if (!value.is_structured()) return;
  for (Json& child : value) rewrite_keys(child, rewrite);
  if (!value.is_object()) return;
  std::vector<std::string> names;
  for (auto child = value.begin(); child != value.end(); ++child)
    names.push_back(rewrite(child.key()).value_or(child.key()));
  const bool names_clash = std::set<std::string_view>(names.begin(), names.end()).size() < names.size();
  Json renamed = Json::object();
  auto name = names.begin();
  for (auto child = value.begin(); child != value.end(); ++child, ++name) {
    const bool is_taken = names_clash && (value.contains(*name) || renamed.contains(*name));
    renamed[is_taken ? child.key() : *name] = std::move(*child);
  }
  value = std::move(renamed);
}

/// Nothing where the text is in normal form already.
std::optional<std::string> in_normal_form(const std::string& text) {
  if (!has_any(text, is_wide)) return std::nullopt;
  std::string normal = normalized(text);
  if (normal == text) return std::nullopt;
  return normal;
}

}  // namespace

void rewrite_leaves(Json& value, const LeafRewrite& rewrite, std::string_view key) {
  if (!value.is_structured()) {
    if (auto replacement = rewrite(key, value)) value = std::move(*replacement);
    return;
  }
  for (auto child = value.begin(); child != value.end(); ++child) {
    rewrite_leaves(*child, rewrite, value.is_object() ? std::string_view(child.key()) : key);
  }
}

Json& LazyCopy::edit() {
  if (!copy_) assign(*value_);
  return *copy_;
}

void LazyCopy::assign(Json value) {
  copy_ = std::make_unique<Json>(std::move(value));
  value_ = copy_.get();
}

void LazyCopy::rewrite(const LeafRewrite& rewrite) {
  const auto changes = [&](std::string_view key, const Json& leaf) { return rewrite(key, leaf).has_value(); };
  if (copy_ || any_leaf(*value_, changes)) rewrite_leaves(edit(), rewrite);
}

void LazyCopy::rename_members(const KeyRewrite& rewrite) {
  if (has_key_to_rewrite(*value_, rewrite)) rewrite_keys(edit(), rewrite);
}

void LazyCopy::normalize_unicode() {
  rename_members(in_normal_form);
  rewrite([](std::string_view /*key*/, const Json& leaf) -> std::optional<Json> {
    if (!leaf.is_string()) return std::nullopt;
    std::optional<std::string> normal = in_normal_form(leaf.get_ref<const std::string&>());
    if (!normal) return std::nullopt;
    return Json(std::move(*normal));
  });
}

}  // namespace trodden
