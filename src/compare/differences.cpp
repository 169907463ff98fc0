#include "compare/differences.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "trodden/support/unicode.hpp"

namespace trodden::compare {
namespace {

class DifferenceWalk {
 public:
  DifferenceWalk(Lists lists, const std::function<void(const Difference&)>& visit)
      : lists_(lists), visit_(visit) {}

  void compare(const Json* before, const Json* after) {
    const bool both = before != nullptr && after != nullptr;
    if (both && before->is_object() && after->is_object()) {
      compare_members(*before, *after);
    } else if (both && before->is_array() && after->is_array() && by_element(*before, *after)) {
      for (size_t i = 0; i < std::min(before->size(), after->size()); ++i)
        descend(i, &(*before)[i], &(*after)[i]);
    } else if (!both || !same_json(*before, *after)) {
      visit_({path_, before, after});
    }
  }

 private:
  bool by_element(const Json& before, const Json& after) const {
    if (lists_ == Lists::by_index) return true;
    return before.size() == after.size() && (before.size() < 2 || !is_permutation_of(before, after));
  }

  void compare_members(const Json& before, const Json& after) {
    for (auto old = before.begin(); old != before.end(); ++old) {
      const auto now = after.find(old.key());
      descend(old.key(), &*old, now == after.end() ? nullptr : &*now);
    }
    for (auto now = after.begin(); now != after.end(); ++now) {
      if (!before.contains(now.key())) descend(now.key(), nullptr, &*now);
    }
  }

  void descend(query::NodePath::value_type segment, const Json* before, const Json* after) {
    path_.push_back(std::move(segment));
    compare(before, after);
    path_.pop_back();
  }

  Lists lists_;
  const std::function<void(const Difference&)>& visit_;
  query::NodePath path_;
};

}  // namespace

Hash hash_text(std::string_view text) {
  Hash hash = 0xCBF29CE484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return hash;
}

Hash combined(Hash first, Hash second) {
  const Hash mixed = (std::rotl(first, 23) + second + 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9;
  return mixed ^ (mixed >> 31U);
}

Hash hash_json(const Json& value) {
  if (value.is_string()) return hash_text(value.get_ref<const std::string&>());
  if (value.is_boolean()) return value.get<bool>() ? 1 : 2;
  if (const auto number = as_number(value)) {
    constexpr double exact_below = 9007199254740992.0;
    const bool rounded = !value.is_number_float() && std::abs(*number) >= exact_below;
    return rounded ? combined(3, hash_text(to_text(value))) : combined(4, std::bit_cast<Hash>(*number + 0.0));
  }
  Hash hash = 5 + static_cast<Hash>(value.type());
  for (auto child = value.begin(); child != value.end(); ++child) {
    if (value.is_object()) hash = combined(hash, hash_text(child.key()));
    hash = combined(hash, hash_json(*child));
  }
  return hash;
}

std::string_view Difference::key() const {
  for (auto segment = path.rbegin(); segment != path.rend(); ++segment) {
    if (const auto* name = std::get_if<std::string>(&*segment)) return *name;
  }
  return "";
}

void for_each_difference(const Json& before, const Json& after, Lists lists,
                         const std::function<void(const Difference&)>& visit) {
  DifferenceWalk(lists, visit).compare(&before, &after);
}

bool is_permutation_of(const Json& before, const Json& after) {
  if (!before.is_array() || !after.is_array() || before.size() != after.size()) return false;
  Hash balance = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    balance += combined(0, hash_json(before[i])) - combined(0, hash_json(after[i]));
  }
  return balance == 0;
}

std::string wildcard_path(const query::NodePath& path) {
  std::string text = "$";
  for (const auto& segment : path) {
    text += std::holds_alternative<size_t>(segment) ? "[*]" : query::path_text({segment}).substr(1);
  }
  return text;
}

std::string difference_text(const Difference& difference) {
  const auto side = [](const Json* value) { return value == nullptr ? "absent" : brief(*value); };
  const std::string place = difference.path.empty() ? "" : query::path_text(difference.path) + ": ";
  return place + side(difference.before) + " → " + side(difference.after);
}

std::string brief(const Json& value) { return abbreviated(to_text(value), 80); }

}  // namespace trodden::compare
