#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/integrations/imports.hpp"
#include "trodden/store/stored_run.hpp"
#include "trodden/workflow/console.hpp"
#include "trodden/workflow/options.hpp"

// The commands on stored runs. An id may be any unique prefix. Each returns its exit code.
namespace trodden::workflow {

struct TraceOptions {
  std::optional<std::string> name;
  std::optional<std::string> input;  ///< Given to the agent as a declared case's would be.
  std::vector<std::string> tags;
};

int trace(const RunOptions& options, const TraceOptions& traced, Console& console);
int log_runs(const ProjectOptions& project, const store::RunFilter& filter, const OutputOptions& output,
             Console& console);
/// With `output.verbose`, every step too.
int show_run(const ProjectOptions& project, const std::string& id, const OutputOptions& output,
             Console& console);
int export_events(const ProjectOptions& project, const std::string& id, const OutputOptions& output,
                  Console& console);
int annotate(const ProjectOptions& project, const std::string& id, store::Annotation annotation,
             Console& console);
int show_statistics(const ProjectOptions& project, int days, const OutputOptions& output, Console& console);

/// The time, since 1970, at which the last `days` began.
int64_t days_ago_ms(int days);

/// Exits as `run` would with the first as the baseline of the second.
int diff_between(const ProjectOptions& project, const std::string& first, const std::string& second,
                 const OutputOptions& output, Console& console);
/// Runs a stored run's input again, with its agent unless `options` name another, and exits as diff_between.
int rerun(RunOptions options, const std::string& id, bool dry_run, Console& console);

/// How runs that already happened become cases.
struct AdoptionOptions {
  enum class Existing { keep, replace, add };

  Existing existing = Existing::keep;  ///< What becomes of a baseline that a case already has.
  std::optional<bool> declare;         ///< Whether to list the cases in cases.jsonl; absent to decide.
  std::optional<std::string> suite;
  std::vector<std::string> tags;
};

struct PromoteOptions {
  AdoptionOptions adoption;
  std::optional<std::string> case_id;
  std::optional<std::string> input;
};

int promote(const ProjectOptions& project, const std::string& id, const PromoteOptions& options,
            Console& console);
int import_file(const ProjectOptions& project, const integrations::ImportSource& source, bool as_baselines,
                const AdoptionOptions& options, Console& console);

}  // namespace trodden::workflow
