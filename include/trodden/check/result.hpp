#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/compare/compare.hpp"
#include "trodden/support/error.hpp"
#include "trodden/support/names.hpp"
#include "trodden/trajectory/recording.hpp"
#include "trodden/trajectory/trajectory.hpp"

namespace trodden::check {

/// From the least to the most pressing.
enum class Verdict { pass, drifted, new_case, missing, regressed, flaky, failed, error, stale };
constexpr Names<Verdict, 9> verdict_names{"PASS",  "DRIFTED", "NEW",   "MISSING", "REGRESSED",
                                          "FLAKY", "FAILED",  "ERROR", "STALE"};
inline std::string_view name_of(Verdict verdict) { return verdict_names.of(verdict); }

/// An assertion or budget that does not hold.
struct Failure {
  std::string kind;  ///< assertion, budget, mock or contract
  std::string rule;  ///< Its key, such as "trace.must_call".
  std::string message;
  Json expected;
  Json actual;
  std::optional<size_t> step;  ///< In the run.
};

/// What the statistical gate counts of a case. A run is "off" if it differs suspiciously from the majority of
/// the recorded runs. Replays are not counted, since they say nothing about the model.
struct Samples {
  int recorded_runs = 0;
  int recorded_runs_off = 0;
  int runs = 0;
  int runs_off = 0;
  int first_runs = 0;  ///< Made before any result was seen, so they are an unbiased sample.
  int first_runs_off = 0;
  int first_runs_minority = 0;  ///< The first runs that are off because they match a minority variant.
};

/// One run of one case and its verdict, which is also a row of the history. No text here is escaped.
struct RunResult {
  CaseKey key;
  Location location;  ///< Relative to the project's root.
  Json input;
  std::vector<std::string> tags;
  std::string framework;
  std::string model;  ///< As named by --model or --to.
  bool blocking = true;
  bool snapshot = true;

  Verdict verdict = Verdict::pass;   ///< Never FLAKY, which takes several runs.
  bool baseline_unreadable = false;  ///< An ERROR that is not the agent's, and exits 2.
  compare::Comparison comparison;
  std::vector<Failure> failures;
  std::optional<std::string> error;  ///< Why it is ERROR or STALE.
  std::string log;                   ///< The tail of the agent's logs.
  std::vector<std::string> notes;    ///< Such as the behaviour that varies, or what differed first.
  Samples samples;
  Usage usage;

  /// What the run did, and the variant that it was compared with. A run that passed may have neither.
  std::shared_ptr<const Trajectory> trajectory;
  std::shared_ptr<const Trajectory> accepted;
  std::string baseline_digest;  ///< Empty where there was no baseline.
  SharedRecording recording;    ///< Model traffic for `approve` to keep; null unless the run went live.
  std::string id;               ///< In the history.
};

/// What all the runs of a case came to.
struct CaseResult {
  RunResult shown;  ///< The worst run. For a case that did not run, it holds only the key and the reason.
  int runs = 0;
  int passes = 0;
  Samples samples;            ///< Over all the runs.
  bool is_flaky = false;      ///< The runs disagree.
  bool within_noise = false;  ///< The statistical gate let it through.
  std::string disposition;    ///< What `record` did with it.
  std::vector<std::string> other_run_ids;
  /// Kept only where the case differs, so that `approve` can learn from a report what varies.
  std::vector<std::shared_ptr<const Trajectory>> other_runs;

  const CaseKey& key() const { return shown.key; }
  Verdict verdict() const { return is_flaky ? Verdict::flaky : shown.verdict; }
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

/// The result of a whole command.
struct Report {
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
  std::vector<std::string> script;  ///< The names of the script that announced the cases, if one did.
  std::vector<CaseResult> cases;    ///< In the order declared or announced.

  /// Thresholds and the suite's noise are judged only over the whole, which for shards is in `merge`.
  bool is_whole() const { return !shard || shard->count == 1; }
  bool is_migration() const { return !to_model.empty(); }
  bool is_from_ci() const { return command == "ci" || command == "merge"; }
  /// Its cases are declared in pytest or the like, and not in the project's files.
  bool is_from_test_runner() const { return command == "check"; }
};

}  // namespace trodden::check
