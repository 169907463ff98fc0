#pragma once

#include <functional>

#include "trodden/runner/runner.hpp"
#include "workflow/session.hpp"

namespace trodden::workflow {

/// What runs are judged against.
struct Reference {
  /// The stored baselines, or under `migrate` the other model's runs; if null, no case has one. It is called
  /// from several threads, and throws Error on a baseline that cannot be read.
  std::function<std::optional<store::StoredBaseline>(const CaseKey&)> baseline_of;
  bool minority_differs = false;  ///< A match with a variant that few recorded runs showed is no pass.
  bool will_be_stored = false;  ///< A run with no baseline then serves as its own, for checks that need one.
  bool is_first_sample = true;  ///< The run is not made because of how an earlier one went.
};

/// The verdict on one run. `mocks` are those that its agent was offered.
check::RunResult assess(Session& session, const project::Case& tested, runner::Run run, const Json& mocks,
                        const Reference& reference);
/// What a run did, with no comparison and no checks.
check::RunResult unjudged_run(const project::Case& tested, runner::Run run);

/// The run as an ERROR or STALE, for which nothing was compared.
check::RunResult without_judgement(check::RunResult result, check::Verdict verdict, std::string cause);
check::RunResult unreadable_baseline(check::RunResult result, const Error& error);

check::CaseResult missing_case(const CaseKey& key);
/// MISSING, unless the file only has the name of a baseline.
check::CaseResult baseline_without_case(const Session& session, const CaseKey& key);

/// Whether the case was recorded through the gateway, and now runs without it.
bool lacks_capture(const Session& session, const project::Case& tested);
constexpr std::string_view capture_reminder =
    "The baseline was recorded with capture, which is now off: pass --capture, or set `capture` in "
    "trodden.yaml.";

}  // namespace trodden::workflow
