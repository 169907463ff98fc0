#pragma once

#include <functional>
#include <optional>

#include "workflow/execution.hpp"

namespace trodden::workflow {

/// What runs are held against: the stored baselines, or under `migrate` the other model's runs.
/// It is called from several threads, and throws Error on a baseline that cannot be read.
using BaselineSource = std::function<std::optional<store::StoredBaseline>(const CaseKey&)>;

struct Yardstick {
  BaselineSource baseline_of;
  bool minority_differs = false;  ///< As under the statistical gate.
  bool will_be_stored = false;    ///< Then a run with no baseline is its own, for checks that need one.
  bool is_first_sample = true;
};

/// What a run did, not yet judged. It takes the outcome's contents.
check::CaseResult describe_run(const project::Case& tested, runner::Outcome& outcome);

/// The verdict on one run.
check::CaseResult assess(Session& session, CaseRun run, const Yardstick& yardstick);

/// The result of a case whose baseline cannot be read.
check::CaseResult unreadable_baseline(check::CaseResult result, const Error& error);

check::CaseResult without_judgement(check::CaseResult result, check::Verdict verdict, std::string cause);

check::CaseResult missing_case(const CaseKey& key);
/// MISSING, unless the file only has the name of a baseline.
check::CaseResult baseline_without_case(const Session& session, const CaseKey& key);

/// Whether the stored model traffic no longer stands for that of the run.
bool recording_is_outdated(const SharedRecording& stored, const SharedRecording& live,
                           const project::Rules& rules);

/// Whether the case was recorded through the gateway, and now runs without it.
bool lacks_capture(const Session& session, const CaseKey& key, const project::Suite& suite);
constexpr std::string_view capture_reminder =
    "The baseline was recorded with capture, which is now off: pass --capture, or set `capture` in "
    "trodden.yaml.";

}  // namespace trodden::workflow
