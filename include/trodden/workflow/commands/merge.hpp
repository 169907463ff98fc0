#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

/// A folder stands for the JSON files under it.
int merge(const std::vector<fs::path>& reports, const ProjectOptions& project, const OutputOptions& output,
          const CommentOptions& comment, Console& console);

}  // namespace trodden::workflow
