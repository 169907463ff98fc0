#include "trodden/integrations/imports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "integrations/import/agent_replay.hpp"
#include "integrations/import/agentguard.hpp"
#include "integrations/import/brooder.hpp"
#include "integrations/import/messages.hpp"
#include "integrations/import/records.hpp"
#include "trodden/capture/traces.hpp"
#include "trodden/project/yaml.hpp"
#include "trodden/runner/drivers/events_file_driver.hpp"
#include "trodden/support/names.hpp"
#include "trodden/support/text.hpp"
#include "trodden/trajectory/events.hpp"

namespace trodden::integrations {
namespace {

constexpr Names<ImportFormat, 6> import_format_names{"messages",     "otlp",    "events",
                                                     "agent-replay", "brooder", "agentguard"};

/// Events may follow a few lines of the agent's log. A Responses API item has a `type` too, but no `text`.
bool opens_with_event(std::istream& file) {
  constexpr int lines_looked_at = 100;
  std::string line;
  for (int count = 0; count < lines_looked_at && std::getline(file, line); ++count) {
    if (!without_bom(line).starts_with('{')) continue;
    const Json first = try_parse_json(without_bom(line)).value_or(Json());
    const std::optional<EventType> type = event_type_of(first);
    return type && (first.contains("text") || (type != EventType::message && type != EventType::reasoning));
  }
  return false;
}

/// Only a regular file can be read twice, so a pipe is taken for a message log.
ImportFormat format_of_content(const ImportSource& source) {
  if (!source.paths.messages.empty() || !source.paths.id.empty()) return ImportFormat::messages;
  if (!fs::is_regular_file(source.path)) return ImportFormat::messages;
  std::ifstream file(source.path, std::ios::binary);
  std::string start(64, '\0');
  file.read(start.data(), std::ssize(start));
  if (start.starts_with("SQLite format 3")) return ImportFormat::agent_replay;
  if (contains(start, "\"resourceSpans\"") || contains(start, "\"resource_spans\""))
    return ImportFormat::otlp;
  file.clear();
  file.seekg(0);
  return opens_with_event(file) ? ImportFormat::events : ImportFormat::messages;
}

std::vector<Json> otlp_events(const fs::path& path) {
  std::vector<capture::Span> spans;
  for_each_record(read_text_file(path), display_path(path), [&](const Json& record) {
    for (capture::Span& span : capture::spans_from_json(record)) spans.push_back(std::move(span));
  });
  return capture::script_events_from_spans(std::move(spans));
}

std::vector<ImportedRun> announced_runs(const fs::path& path, ImportFormat format,
                                        const project::Project& project, const Redactor& redactor) {
  std::vector<ImportedRun> runs;
  const auto keep = [&](runner::Run outcome) {
    if (outcome.damaged)
      throw Error(Location{format == ImportFormat::otlp ? display_path(path) : ""}, *outcome.error);
    runs.push_back({std::move(outcome)});
  };
  if (format == ImportFormat::events) {
    runner::read_events_file(path, project, redactor, keep, runner::AssertCommands::skip);
  } else if (std::vector<Json> events = otlp_events(path); !events.empty()) {
    runner::read_events(std::move(events), project, redactor, keep);
  }
  const auto is_empty = [](const ImportedRun& run) {
    return run.outcome.key.id == "main" && run.outcome.trajectory.steps.empty() &&
           run.outcome.trajectory.answer.is_null();
  };
  std::erase_if(runs, is_empty);
  return runs;
}

ForeignProject foreign_project_in(const fs::path& folder, std::optional<ImportFormat> format) {
  const auto allows = [&](ImportFormat candidate) { return format.value_or(candidate) == candidate; };
  std::vector<ForeignProject> found;
  if (allows(ImportFormat::brooder) &&
      (fs::exists(folder / "brooder.yaml") || fs::exists(folder / ".brooder"))) {
    found.push_back({ImportFormat::brooder, folder, folder / "brooder.yaml"});
  }
  if (allows(ImportFormat::agentguard) && fs::exists(folder / "agentguard.yml")) {
    found.push_back({ImportFormat::agentguard, folder, folder / "agentguard.yml"});
  }
  if (found.size() == 1) return found.front();
  throw Error(Location{display_path(folder)},
              found.empty() ? "this folder has no brooder.yaml, .brooder or agentguard.yml"
                            : "this folder has both a brooder and an AgentGuard project",
              "Name the file to import.");
}

}  // namespace

std::optional<ImportFormat> import_format_named(std::string_view name) {
  return import_format_names.find(name);
}

ImportedRuns read_runs(const ImportSource& source, const project::Project& project,
                       const Redactor& redactor) {
  if (fs::is_regular_file(source.path)) check_file_size(source.path, fs::file_size(source.path));
  const ImportFormat format = source.format ? *source.format : format_of_content(source);
  const std::string& suite = project.defaults.suite->name;
  ImportedRuns imported{.announced = format == ImportFormat::events || format == ImportFormat::otlp};
  if (imported.announced) {
    imported.runs = announced_runs(source.path, format, project, redactor);
  } else if (format == ImportFormat::agent_replay) {
    imported.runs = read_agent_replay(source.path, suite, redactor);
  } else {
    imported.runs = read_message_log(read_text_file(source.path), source, suite, redactor);
  }
  if (imported.runs.empty()) {
    throw Error(Location{display_path(source.path)},
                fmt::format("read as {}, this file holds no runs", import_format_names.of(format)),
                "If it is of another kind, name that with --format.");
  }
  return imported;
}

std::optional<ForeignProject> find_foreign_project(const ImportSource& source) {
  const fs::path path = fs::weakly_canonical(fs::absolute(source.path));
  if (fs::is_directory(path)) {
    const bool is_its_store = path.filename() == ".brooder" || path.filename() == ".agentguard";
    return foreign_project_in(is_its_store ? path.parent_path() : path, source.format);
  }
  if (source.format ? source.format < ImportFormat::brooder : !is_yaml_file(path)) return std::nullopt;
  const bool has_entrypoint = static_cast<bool>(project::read_yaml(path)["agent"]["entrypoint"]);
  if (!source.format && !has_entrypoint && !contains(path.filename().native(), "brooder")) {
    throw Error(Location{display_path(path)}, "this is neither brooder.yaml nor an AgentGuard configuration",
                "AgentGuard's suite files need no import: list them under `suites`.");
  }
  const ImportFormat evident = has_entrypoint ? ImportFormat::agentguard : ImportFormat::brooder;
  return ForeignProject{source.format.value_or(evident), path.parent_path(), path};
}

ConvertedSettings convert_settings(const ForeignProject& foreign) {
  return foreign.format == ImportFormat::brooder ? convert_brooder_settings(foreign)
                                                 : convert_agentguard_settings(foreign);
}

std::vector<ImportedRun> read_baselines(const ForeignProject& foreign, const Redactor& redactor,
                                        std::vector<std::string>& notes) {
  return foreign.format == ImportFormat::brooder ? read_brooder_baselines(foreign, redactor, notes)
                                                 : read_agentguard_baselines(foreign, redactor);
}

}  // namespace trodden::integrations
