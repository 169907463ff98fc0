#pragma once

#include "workflow/session.hpp"

// A JSON report as input. It is untrusted, and may come from another machine, commit or project.
namespace trodden::workflow {

/// Errors name the file.
check::Report read_report(const fs::path& file);

/// The report as a run to approve, redacted again, since its machine may have known other secrets.
OpenReport open_report(const ProjectOptions& project, const fs::path& file);

/// Throws Error where the project has no such case, or gives it another input.
void require_case_of_project(const Session& session, const check::Report& report,
                             const check::RunResult& reported);

}  // namespace trodden::workflow
