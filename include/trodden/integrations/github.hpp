#pragma once

#include <string>

#include "trodden/check/result.hpp"
#include "trodden/support/files.hpp"

// GitHub Actions, as its environment variables describe it. `root` is the project's folder.
namespace trodden::integrations::github {

bool in_actions();

/// Workflow commands that mark the line of each case, the worst first.
std::string annotations(const check::Report& report, const fs::path& root);
void write_step_summary(const check::Report& report);

/// Posts the report on the pull request, or edits the comment that this account made for the same
/// project and `key`. Returns false where the job is for no pull request, and throws Error on a failure.
bool keep_comment(const check::Report& report, const fs::path& root, const std::string& key);

}  // namespace trodden::integrations::github
