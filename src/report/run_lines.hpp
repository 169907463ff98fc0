#pragma once

#include <string>
#include <vector>

#include "report/lines.hpp"
#include "trodden/check/overview.hpp"
#include "trodden/check/verdict.hpp"

// What a report says of the run as a whole.
namespace trodden::report {

/// "migrate: gpt-4o → gpt-5", "shard 2 of 3", or "".
std::string run_title(const check::Report& report);
/// The cases to show, worst first.
std::vector<const check::CaseResult*> cases_to_show(const check::Report& report, Detail detail);

/// The changes that several cases share.
std::vector<check::ChangeGroup> shared_changes(const check::Report& report);
/// Each distinct value with its cases, so that an outlier shows.
Lines group_values(const check::ChangeGroup& group, Detail detail);
Lines group_lines(const check::Report& report, Detail detail);

/// A finding about the whole run, which may fail it although no case does.
struct Remark {
  std::string subject;
  std::string text;
  bool fails = false;
};
std::vector<Remark> remarks_on(const check::Report& report);
/// The remarks, the notes and for `migrate` the usage of both models.
Lines remark_lines(const check::Report& report);

struct NextCommand {
  /// What the command must be told again, since it does not go by the last run.
  enum class Needs { nothing, project, agent };

  std::string purpose;
  std::string command;
  Needs needs = Needs::nothing;
};
/// Only a reader on the machine that ran has the run store.
enum class Reader { here, anywhere };
std::vector<NextCommand> next_commands(const check::Report& report, Reader reader,
                                       Detail detail = Detail::brief);
/// A space and the quoted name, or "" for a name that cannot be typed.
std::string case_argument(const std::string& name);
/// For a run in CI, the command takes the runs from its report.
std::string approve_command(const check::Report& report, const std::string& arguments);

}  // namespace trodden::report
