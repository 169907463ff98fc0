#pragma once

#include <vector>

#include "compare/variant.hpp"

namespace trodden::compare {

/// Variants with no suspicious difference between them.
struct Group {
  std::vector<size_t> variants;  ///< The first stands for the group.
  int recordings = 0;
};

/// The group with the most recordings comes first.
std::vector<Group> groups_of(const BaselineContext& context);
/// Whether neither would be a regression of the other.
bool agree(const Variant& left, const Variant& right, const BaselineContext& context);

}  // namespace trodden::compare
