#pragma once

#include "trodden/project/suite.hpp"

namespace trodden::check {

/// One spelling for `deleteUser`, `Delete-User` and `delete_user `. The characters of a glob stay.
std::string snake_case(std::string_view name);

/// Throws Error where an assertion or mock names no tool, but nearly names one that the run called or was
/// offered, or that the baseline has. Such a guard could never fire. `accepted` may be null.
void reject_misspelled_names(const project::Case& tested, const Trajectory& run, const Trajectory* accepted);

}  // namespace trodden::check
