#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/runner/runner.hpp"
#include "trodden/store/stored_run.hpp"

// Runs and projects that other programs wrote. Every run is redacted. A bad record throws Error, with its
// place.
namespace trodden::integrations {

enum class ImportFormat { messages, otlp, events, agent_replay, brooder, agentguard };
std::optional<ImportFormat> import_format_named(std::string_view name);

/// Where a record of a message log keeps things, each a member's name or a JSONPath. Several are joined.
struct MessagePaths {
  std::vector<std::string> messages;
  std::vector<std::string> id;
};

struct ImportedRun {
  runner::Run outcome;
  std::string model;
  std::vector<store::Annotation> annotations;
};

struct ImportSource {
  fs::path path;
  std::optional<ImportFormat> format;  ///< Absent: as its content shows.
  MessagePaths paths;
};

struct ImportedRuns {
  std::vector<ImportedRun> runs;
  bool announced = false;  ///< They named their own cases, as a script does.
};

ImportedRuns read_runs(const ImportSource& source, const project::Project& project, const Redactor& redactor);

/// A brooder or AgentGuard project.
struct ForeignProject {
  ImportFormat format = ImportFormat::brooder;
  fs::path root;
  fs::path file;  ///< Its configuration, which brooder can do without.
};

struct ConvertedSettings {
  Json settings;                      ///< The content of trodden.yaml.
  std::vector<std::string> left_out;  ///< Each setting that has no counterpart, and what to do about it.
};

/// Absent where the source is neither such a project's folder nor its configuration.
std::optional<ForeignProject> find_foreign_project(const ImportSource& source);
ConvertedSettings convert_settings(const ForeignProject& foreign);
/// One run for each accepted trajectory. Adds to `notes` what the user has yet to do.
std::vector<ImportedRun> read_baselines(const ForeignProject& foreign, const Redactor& redactor,
                                        std::vector<std::string>& notes);

}  // namespace trodden::integrations
