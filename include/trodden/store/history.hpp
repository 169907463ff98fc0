#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "trodden/check/result.hpp"
#include "trodden/support/files.hpp"

namespace trodden::store {

/// The SQLite run store. Several processes may use it at once, and so may several threads.
class History {
 public:
  /// Creates it where absent, and makes a `.trodden` folder ignore itself in git.
  History(const fs::path& database, int64_t max_megabytes);
  ~History();

  /// Keeps one run of one case, with its trajectory, and returns its id. Runs of `record` and `trace`
  /// have no verdict. Writes are batched: see flush().
  std::string add(const check::CaseResult& result, const std::string& command, bool has_verdict = true);
  /// Writes what was added, and prunes the store to its size.
  void flush();

  /// Flushes, and makes this the run that `diff`, `approve` and `review` see. `origin` comes back with it.
  void save_last_run(const check::RunResult& run, const Json& origin);

  struct LastRun {
    check::RunResult result;
    Json origin;
  };
  /// Cases that passed may lack their trajectories; trajectory_of() has them.
  std::optional<LastRun> last_run();
  std::optional<Trajectory> trajectory_of(const std::string& run_id);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace trodden::store
