#pragma once

#include "trodden/workflow/console.hpp"
#include "trodden/workflow/options.hpp"

// The commands that set a project up and describe it. Each returns its exit code.
namespace trodden::workflow {

int init_project(const fs::path& folder, Console& console);
int init_bundle(const fs::path& folder, Console& console);
int validate(const ProjectOptions& options, Console& console);

struct ListOptions {
  ProjectOptions project;
  project::Selection selection;
  OutputOptions output;
};

int list_cases(const ListOptions& options, Console& console);
int list_baselines(const ListOptions& options, Console& console);
int list_tools(const ListOptions& options, Console& console);
/// Removes the baselines that have no case.
int prune_baselines(const ProjectOptions& options, bool dry_run, Console& console);

}  // namespace trodden::workflow
