#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/workflow/console.hpp"
#include "trodden/workflow/options.hpp"

// The commands that work on the last run, and start no agent.
namespace trodden::workflow {

struct ApproveOptions {
  ProjectOptions project;
  project::Selection selection;
  std::vector<std::string> change_ids;
  std::optional<fs::path> from_report;
  bool only_expected = false;
  bool as_variant = false;
  bool with_usage = false;
  OutputOptions output;
};

int diff(const ProjectOptions& project, const project::Selection& selection, const OutputOptions& output,
         Console& console);
int approve(const ApproveOptions& options, Console& console);
int review(const ProjectOptions& project, Console& console);

}  // namespace trodden::workflow
