#include <algorithm>

#include "trodden/check/verdict.hpp"
#include "trodden/workflow/approve.hpp"
#include "workflow/case_names.hpp"
#include "workflow/testing.hpp"

namespace trodden::workflow {

void keep_as_last_run(Session& session, const check::RunResult& result) {
  session.history().save_last_run(result, session.origin());
}

ShownRun open_last_run(const ProjectOptions& options) {
  auto session = std::make_unique<Session>(options);
  std::optional<store::History::LastRun> last = session->history().last_run();
  if (!last) throw Error("nothing has been run here yet", "Run `trodden run` first.");
  return_to_named_files(session, last->origin);
  return {std::move(session), std::move(last->result)};
}

int diff(const ProjectOptions& project, const project::Selection& selection, const OutputOptions& output,
         Console& console) {
  ShownRun shown = open_last_run(project);
  check::RunResult& result = shown.result;
  const int code_of_run = check::exit_code_of(result);
  cases_named(selection.cases, result, SharedIds::take_all);
  std::erase_if(result.cases, [&](const check::CaseResult& tested) {
    return !selection.includes(tested.key, tested.tags);
  });
  if (result.cases.empty() && selection.is_filtered())
    throw Error("the selection matches no case of the last run");
  publish(*shown.session, result, output, console, report::Detail::full);
  return code_of_run;
}

}  // namespace trodden::workflow
