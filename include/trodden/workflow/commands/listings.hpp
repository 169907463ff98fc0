#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

struct ListOptions {
  ProjectOptions project;
  project::Selection selection;
  OutputOptions output;
};

int list_cases(const ListOptions& options, Console& console);
int list_baselines(const ListOptions& options, Console& console);
int list_tools(const ListOptions& options, Console& console);

}  // namespace trodden::workflow
