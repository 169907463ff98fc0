#include "cli/project_commands.hpp"

#include "cli/shared_flags.hpp"
#include "trodden/workflow/commands/init.hpp"
#include "trodden/workflow/commands/listings.hpp"
#include "trodden/workflow/commands/prune.hpp"
#include "trodden/workflow/commands/validate.hpp"

namespace trodden::cli {
namespace {

Parameters described_project_flags() {
  return Parameters{{"TARGET", Parameter::Kind::value, "A project file, a suite file or a bundle"}} +
         project_flags();
}

Parameters listing_flags() { return described_project_flags() + selection_flags() + table_or_json_flags(); }

template <int (*List)(const workflow::ListOptions&, workflow::Console&)>
int listing_action(const Arguments& arguments, workflow::Console& console) {
  return List({project_options(arguments), selection(arguments), output_options(arguments)}, console);
}

int init_action(const Arguments& arguments, workflow::Console& console) {
  if (const auto bundle = arguments.value("--bundle")) {
    return workflow::init_bundle(fs::path(arguments.value("FOLDER").value_or(".")) / *bundle, console);
  }
  return workflow::init_project(arguments.value("FOLDER").value_or("."), console);
}

int validate_action(const Arguments& arguments, workflow::Console& console) {
  return workflow::validate(project_options(arguments), console);
}

int prune_action(const Arguments& arguments, workflow::Console& console) {
  return workflow::prune_baselines(project_options(arguments), arguments.has("--dry-run"), console);
}

}  // namespace

Commands project_commands() {
  using enum Parameter::Kind;
  const Parameters init_flags = {{"FOLDER", value, "Where to create it; by default here"},
                                 {"--bundle", value, "Create a prompt bundle in this folder instead", "DIR"}};
  const Parameters prune_flags = {
      {"TARGET", value, "A YAML file; or a script, which is run to learn its cases"},
      {"--dry-run", toggle, "Only say what would be removed"}};
  return {
      {"init", "Create a starter project that runs with no key",
       "trodden init\ntrodden init --bundle bundles/triage", init_flags, init_action},
      {"validate", "Check the configuration, suites and baselines; runs nothing",
       "trodden validate\ntrodden validate bundle.yaml", described_project_flags(), validate_action},
      {"list", "List the cases", "trodden list --tag smoke", listing_flags(),
       listing_action<workflow::list_cases>},
      {"tools", "List each tool with its effect and rules", "trodden tools --suite support", listing_flags(),
       listing_action<workflow::list_tools>},
      {"baseline list", "List the baselines", "trodden baseline list --json", listing_flags(),
       listing_action<workflow::list_baselines>},
      {"baseline prune", "Remove the baselines that have no case", "trodden baseline prune --dry-run",
       prune_flags + project_flags(), prune_action, true},
  };
}

}  // namespace trodden::cli
