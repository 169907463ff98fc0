#pragma once

#include "cli/command.hpp"
#include "trodden/workflow/options.hpp"

// Flags that several commands take, each beside the function that reads them.
namespace trodden::cli {

/// Throws Error where both flags were given.
void refuse_together(const Arguments& arguments, const std::string& first, const std::string& second);

Parameters project_flags();
workflow::ProjectOptions project_options(const Arguments& arguments);

Parameters selection_flags();
project::Selection selection(const Arguments& arguments);

Parameters output_flags();
Parameters table_or_json_flags();
/// As the flags name it, or else as the file of --output ends; empty if neither does.
std::string format_name(const Arguments& arguments);
workflow::OutputOptions output_options(const Arguments& arguments);

/// TARGET, the project and selection flags, and how agents are started.
Parameters agent_flags();
/// agent_flags, output_flags, and how results are judged.
Parameters run_flags();
workflow::RunOptions run_options(const Arguments& arguments);

}  // namespace trodden::cli
