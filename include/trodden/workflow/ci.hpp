#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trodden/workflow/console.hpp"
#include "trodden/workflow/options.hpp"

// The merge gate. Each function that returns an int is a command, and returns its exit code.
namespace trodden::workflow {

struct CommentOptions {
  bool wanted = false;
  std::string key;  ///< Tells apart the comments of several jobs that test one project.
};

int ci(const RunOptions& options, const CommentOptions& comment, Console& console);
/// A folder stands for the JSON files under it.
int merge(const std::vector<fs::path>& reports, const ProjectOptions& project, const OutputOptions& output,
          const CommentOptions& comment, Console& console);

int install_hook(const ProjectOptions& project, Console& console);
int run_hook(RunOptions options, Console& console);

/// The JSON Schema of "config", "events" or "report".
std::string_view schema_of(std::string_view name);

}  // namespace trodden::workflow
