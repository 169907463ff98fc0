#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/capture/traffic.hpp"
#include "trodden/project/project.hpp"
#include "trodden/project/selection.hpp"
#include "trodden/report/report.hpp"

namespace trodden::workflow {

/// Which project, and which run store.
struct ProjectOptions {
  project::Source source;
  std::optional<fs::path> database;  ///< --db
  bool real_tools = false;           ///< Sets `mock_mode: recorded` aside.
  std::optional<std::string> batch;  ///< Results with the same one add up to one last run.
};

struct OutputOptions {
  report::Format format = report::Format::table;
  std::optional<fs::path> file;
  std::vector<report::Format> reports;  ///< --report
  bool verbose = false;
};

struct ImpactOptions {
  bool changed_only = false;
  bool staged = false;
  std::optional<std::string> base;

  bool requested() const { return changed_only || staged; }
};

/// For every command that starts agents.
struct RunOptions {
  ProjectOptions project;
  project::Selection selection;
  ImpactOptions impact;
  OutputOptions output;
  std::optional<check::Shard> shard;
  std::optional<int> jobs;
  std::optional<std::string> model;
  std::optional<double> max_cost_usd;
  std::optional<project::Gate> gate;
  capture::Mode mode = capture::Mode::live;
  bool replay_where_recorded = false;  ///< Replays the cases that have a recording, and runs the rest live.
  int runs = 1;
  int confirm = 0;
  bool fail_fast = false;
  bool strict = false;
  bool budget = false;
  bool update_baseline = false;
};

}  // namespace trodden::workflow
