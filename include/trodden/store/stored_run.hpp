#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trodden/check/result.hpp"

// What the run store gives back.
namespace trodden::store {

constexpr size_t run_id_digits = 12;

struct RunSummary {
  std::string id;
  int64_t time_ms = 0;  ///< When it started, since 1970.
  std::string command;  ///< What stored it: run, record, trace, import...
  CaseKey key;
  std::optional<check::Verdict> verdict;  ///< Absent where nothing was judged, unless it is an ERROR.
  std::string framework;
  std::string model;  ///< The one named, or else the first one called.
  std::vector<std::string> tags;
  int64_t steps = 0;
  Usage usage;
  bool annotated = false;
};

struct Annotation {
  std::optional<size_t> step;  ///< Absent for the run as a whole.
  std::string note;
  std::optional<bool> passed;
  int64_t time_ms = 0;
};

struct StoredRun {
  RunSummary summary;
  check::RunResult result;  ///< `trajectory` is always set; `accepted` only where they differed.
  Json origin;
  std::vector<Annotation> annotations;  ///< The oldest first.

  /// An annotation that fails the run or one of its steps, and that no later one took back.
  const Annotation* failing_annotation() const;
};

/// A run must match one entry of each list that is not empty.
struct RunFilter {
  std::vector<std::string> suites;
  std::vector<std::string> cases;  ///< `id` or `suite/id`
  std::vector<std::string> tags;
  std::vector<std::string> frameworks;
  std::vector<std::string> models;
  std::vector<check::Verdict> verdicts;
  int64_t since_ms = 0;
  int64_t limit = 50;
  std::vector<std::string> annotated;  ///< `pass` or `fail`; one list with `verdicts`.
};

/// Sums over some runs.
struct Tally {
  std::string name;
  int64_t runs = 0;
  int64_t failing = 0;  ///< REGRESSED, FLAKY, FAILED or ERROR.
  int64_t steps = 0;
  int64_t priced = 0;  ///< Runs whose cost is known.
  Usage usage;
};

struct Flakiness {
  CaseKey key;
  int64_t runs = 0;
  int64_t failing = 0;
  int64_t flips = 0;  ///< Runs that were FLAKY, or passed after a failure, or failed after a pass.
};

struct Statistics {
  Tally total;
  std::vector<Tally> by_model;
  std::vector<Tally> by_framework;
  std::vector<Tally> by_suite;
  std::vector<Flakiness> flakiest;
  std::vector<Tally> dearest;  ///< Cases, by the cost of a run, and then by its tokens.
};

}  // namespace trodden::store
