#include "workflow/selection/script_suites.hpp"

#include "trodden/runner/runner.hpp"
#include "trodden/support/text.hpp"
#include "workflow/stored_runs.hpp"

namespace trodden::workflow {
namespace {

/// The command from its script on, with each file named from the project's root.
std::vector<std::string> script_and_arguments(const project::Project& project) {
  const project::Agent& agent = project.defaults.suite->agent;
  std::vector<std::string> words = agent.command;
  std::optional<size_t> script;
  for (size_t i = 0; i < words.size(); ++i) {
    const fs::path file = fs::absolute(agent.folder / words[i]).lexically_normal();
    std::error_code absent;
    const bool is_interpreter = i == 0 && file.parent_path().filename().native().ends_with("bin");
    if (is_interpreter || !fs::is_regular_file(file, absent)) continue;
    words[i] = file.lexically_relative(project.root).string();
    if (!script) script = i;
  }
  // With no file, as in `python -m agent`, only the interpreter is left out.
  words.erase(words.begin(),
              words.begin() + static_cast<ptrdiff_t>(script.value_or(words.size() > 1 ? 1 : 0)));
  return words;
}

}  // namespace

std::vector<std::string> script_names(const Session& session) {
  const project::Project& project = session.project();
  const std::string command = session.redactor().redact(command_line(script_and_arguments(project)));
  std::vector<std::string> names{"command: " + replace_all(command, "\n", " ")};
  const project::Source& source = session.options().source;
  if (source.command.empty() && (!source.target || is_yaml_file(*source.target)))
    names.push_back("configured in: " + project.file.lexically_relative(project.root).string());
  return names;
}

void claim_suite(const Session& session, const CaseKey& key, const std::vector<std::string>& names) {
  // A script that announces no case always has this one, so it needs no file in the repository.
  if (!names.empty() && key.id != runner::unnamed_case)
    session.baselines().assign_to_script(key.suite, names);
}

}  // namespace trodden::workflow
