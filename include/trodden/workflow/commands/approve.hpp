#pragma once

#include "trodden/workflow/options.hpp"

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

int approve(const ApproveOptions& options, Console& console);

}  // namespace trodden::workflow
