#pragma once

#include "trodden/project/setting.hpp"

namespace trodden::project {

struct ImpactMapping {
  Location location;
  std::vector<std::string> files;   ///< Globs, relative to the project's root.
  std::vector<std::string> suites;  ///< None says that these files affect no case.
};

struct ImpactRules {
  enum class Unmapped { all, smoke, none };

  std::vector<ImpactMapping> mappings;
  Unmapped unmapped = Unmapped::all;
  fs::path file;  ///< Set where the rules have a file of their own.
  /// Whether `*` also crosses folders, and a glob may also be relative to the repository's root.
  bool loose_globs = false;
};

/// `block` holds the rules, or names their file in `folder`.
ImpactRules read_impact(const Setting& block, const fs::path& folder);
/// The file of rules that is read where the configuration has none.
fs::path default_impact_file(const fs::path& folder);

}  // namespace trodden::project
