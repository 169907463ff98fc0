#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trodden/capture/traffic.hpp"
#include "trodden/check/assertions.hpp"
#include "trodden/project/project.hpp"

namespace trodden::runner {

/// One run of one case, as it happened. All of it is redacted, but for the key of a declared case.
struct Outcome {
  CaseKey key;
  Json input;
  std::vector<std::string> tags;
  std::string framework;
  Trajectory trajectory;             ///< As far as it got.
  std::optional<std::string> error;  ///< The cause, and the next step.
  bool damaged = false;              ///< The error is in the events themselves.
  std::string log;                   ///< The tail of its stderr and other logs.
  bool has_end = false;              ///< A script's `end` event closed it.
  size_t event_bytes = 0;
  capture::TrafficSummary traffic;
  std::vector<check::CommandOutcome> commands;
};

/// What the agent is asked, beyond the case itself.
struct Request {
  int run = 0;
  std::optional<std::string> model;
  Json mocks;    ///< Sent in place of the case's own, unless null.
  Json effects;  ///< By tool name, or null.
  /// With capture on, a run in which no case reaches the gateway is an error. Set this for a case that is
  /// known to need no model, so that it can be run alone.
  bool may_skip_model = false;
};

struct Job {
  const project::Case* tested = nullptr;
  Request request;
};

/// `wanted`, or fewer under a low limit on open files, in place of some programs failing to start.
size_t affordable_jobs(size_t wanted);

/// Starts agents. A run that an interrupt or stop() cuts short has no outcome. An exception from a
/// callback stops every child and is thrown on.
class Runner {
 public:
  /// The references must outlive it. It calls interrupt::watch().
  Runner(const project::Project& project, const Redactor& redactor, const capture::Options& capture);
  ~Runner();

  /// Runs declared cases, `parallel` at a time. `on_outcome` gets the job's index, and is called from
  /// several threads at once. Throws Error where an agent's program does not exist.
  void run(const std::vector<Job>& jobs, size_t parallel,
           const std::function<void(size_t, Outcome)>& on_outcome);

  /// Runs the project's agent once as a script. `on_outcome` is called one case at a time, as each ends;
  /// a failure that belongs to no case is an outcome for the case `main`.
  /// Returns whether the script ran cleanly to its end.
  bool run_script(const Request& request, const std::function<void(Outcome)>& on_outcome);

  /// Kills the agents under way and starts no more. Safe from any thread, and from a callback.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

enum class AssertCommands { run, skip };

/// The cases in a file of events, read as a script's would be. Errors name the line.
void read_events_file(const fs::path& path, const project::Project& project, const Redactor& redactor,
                      const std::function<void(Outcome)>& on_outcome,
                      AssertCommands commands = AssertCommands::run);

/// The same for events that are already parsed. It runs no `assert.command`.
void read_events(std::vector<Json> events, const project::Project& project, const Redactor& redactor,
                 const std::function<void(Outcome)>& on_outcome);

}  // namespace trodden::runner
