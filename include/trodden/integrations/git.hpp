#pragma once

#include <string>
#include <vector>

#include "trodden/support/files.hpp"

// Each function takes any folder inside the repository, and throws Error outside one.
namespace trodden::integrations::git {

fs::path repository_root(const fs::path& folder);
/// Where git looks for hooks, which may not exist yet. It honours core.hooksPath and linked worktrees.
fs::path hooks_folder(const fs::path& folder);

/// The branch that is checked out, or else the id of the commit. Empty outside a repository: it never throws.
std::string current_branch(const fs::path& folder);
/// The id of the files that HEAD holds. Empty where there is no commit or no repository: it never throws.
std::string committed_tree(const fs::path& folder);

/// The remote's default branch, or else the local main or master.
std::string default_base(const fs::path& folder);
/// Absolute paths of the files that differ from where HEAD left `base`: committed or not, deleted,
/// untracked, both names of a renamed one, and all that a changed submodule holds.
std::vector<fs::path> files_changed_since(const fs::path& folder, const std::string& base);
/// The files whose staged content differs from HEAD.
std::vector<fs::path> files_staged(const fs::path& folder);
/// The tracked files that differ from the index.
std::vector<fs::path> files_unstaged(const fs::path& folder);
/// The unstaged files, and the untracked ones.
std::vector<fs::path> files_outside_index(const fs::path& folder);

}  // namespace trodden::integrations::git
