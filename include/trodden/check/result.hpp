#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/compare/compare.hpp"
#include "trodden/support/error.hpp"
#include "trodden/trajectory/recording.hpp"
#include "trodden/trajectory/trajectory.hpp"

namespace trodden::check {

/// From the least to the most pressing.
enum class Verdict { pass, drifted, new_case, missing, regressed, flaky, failed, error, stale };
std::string_view name_of(Verdict verdict);  ///< "PASS"
std::optional<Verdict> verdict_named(std::string_view name);

/// An assertion or budget that does not hold.
struct Failure {
  std::string kind;  ///< assertion, budget, mock or contract
  std::string rule;  ///< Its key, such as "trace.must_call".
  std::string message;
  Json expected;
  Json actual;
  std::optional<size_t> step;  ///< In the run.
};

/// What the gates know of a case. Replays are not samples.
struct Samples {
  int recordings = 0;
  int recordings_off = 0;  ///< Those that differ suspiciously from the majority.
  int runs = 0;
  int runs_off = 0;    ///< Those that regressed, or matched a minority variant.
  int first_runs = 0;  ///< Made before any result was seen, so they are an unbiased sample.
  int first_runs_off = 0;
  int first_runs_minority = 0;
};

/// What a case came to. Of several runs, the worst is the one shown. No text here is escaped.
struct CaseResult {
  CaseKey key;
  Location location;  ///< Relative to the project's root.
  Json input;
  std::vector<std::string> tags;
  std::string framework;
  std::string model;  ///< As named by --model or --to.

  Verdict verdict = Verdict::pass;
  std::string disposition;  ///< What `record` did with it.
  bool blocking = true;
  bool snapshot = true;
  bool within_noise = false;         ///< A gate let it through.
  bool baseline_unreadable = false;  ///< An ERROR that is not the agent's, and exits 2.
  compare::Comparison comparison;
  std::vector<Failure> failures;
  std::optional<std::string> error;  ///< Why it is ERROR or STALE.
  std::string log;                   ///< The tail of the agent's logs.
  std::vector<std::string> notes;    ///< Such as the behaviour that varies, or what differed first.

  int runs = 1;
  int passes = 1;
  Samples samples;
  Usage usage;  ///< Of the run shown.

  /// The run shown, and the variant that it was compared with. A passing case may have neither.
  std::shared_ptr<const Trajectory> run;
  std::shared_ptr<const Trajectory> accepted;
  std::string baseline_digest;  ///< Empty where there was no baseline.
  SharedRecording recording;    ///< Model traffic for `approve` to keep; null unless the run went live.
  std::string run_id;           ///< In the history.
  std::vector<std::string> other_run_ids;  ///< Of the case's runs that are not shown.
  /// Those runs themselves, where the case differs, so that a report carries what they show to vary.
  std::vector<std::shared_ptr<const Trajectory>> other_runs;
};

struct Shard {
  int index = 1;  ///< From 1.
  int count = 1;
  std::string plan;  ///< A digest of the whole split, equal in all shards of one run.
  /// Baselines that are MISSING unless some shard ran them.
  std::vector<CaseKey> unclaimed;
};

/// A bundle's bound on a metric over all its cases. These decide the exit code in place of the cases.
struct Threshold {
  std::string suite;
  std::string metric;
  std::string comparator;
  double bound = 0;
  std::optional<double> actual;
  bool holds = false;
};

struct GateResult {
  std::string rule;  ///< statistical
  bool suite_is_worse = false;
  std::string summary;
};

struct RunResult {
  std::string command;  ///< run, ci, migrate, check, merge or record
  bool strict = false;
  int interrupted_by = 0;              ///< A signal's number.
  std::optional<std::string> stopped;  ///< Why the run fails although no case may: it overspent.
  std::string from_model;
  std::string to_model;
  std::optional<Shard> shard;
  std::optional<GateResult> gate;
  std::vector<Threshold> thresholds;
  std::vector<std::string> notes;
  std::vector<CaseResult> cases;  ///< In the order declared or announced.

  /// Thresholds and the suite's noise are judged only over the whole, which for shards is in `merge`.
  bool is_whole() const { return !shard || shard->count == 1; }
};

}  // namespace trodden::check
