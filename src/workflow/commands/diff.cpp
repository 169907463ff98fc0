#include "trodden/workflow/commands/diff.hpp"

#include "trodden/check/verdict.hpp"
#include "workflow/publish.hpp"
#include "workflow/selection/case_names.hpp"

namespace trodden::workflow {

int diff(const ProjectOptions& project, const project::Selection& selection, const OutputOptions& output,
         Console& console) {
  OpenReport opened = open_last_run(project, LastRunUse::show);
  check::Report& report = opened.report;
  const int code_of_run = check::exit_code_of(report);
  cases_named(selection.cases, report, SharedIds::take_all);
  std::erase_if(report.cases, [&](const check::CaseResult& tested) {
    return !selection.includes(tested.key(), tested.shown.tags);
  });
  if (report.cases.empty() && selection.is_filtered())
    throw Error("the selection matches no case of the last run");
  publish(*opened.session, report, output, console, report::Detail::full);
  return code_of_run;
}

}  // namespace trodden::workflow
