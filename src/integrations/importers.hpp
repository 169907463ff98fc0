#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/integrations/imports.hpp"
#include "trodden/project/yaml.hpp"

namespace trodden::integrations {

/// Calls `action`, and gives any Error from it this place.
template <class Action>
auto at_place(const Location& place, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(place, error.what(), error.hint());
  }
}

/// Calls `on_record` for each line of JSON Lines, each element of an array, or the one object. An Error
/// from it gets the record's line.
void for_each_record(std::string_view text, const std::string& file,
                     const std::function<void(const Json& record)>& on_record);

/// Builds a run from protocol events. Its input is the first user message.
ImportedRun run_from_events(std::vector<Json> events, const Redactor& redactor);
/// Sets the suite and id, redacted. With no id, one is derived from the input.
void name_run(ImportedRun& run, const std::string& suite, const std::string& id, const Redactor& redactor);

std::vector<ImportedRun> read_message_log(std::string_view text, const ImportSource& source,
                                          const std::string& suite, const Redactor& redactor);
std::vector<ImportedRun> read_agent_replay(const fs::path& path, const std::string& suite,
                                           const Redactor& redactor);

/// Reads another tool's configuration by dotted keys, and remembers what was never read.
class SettingsConversion {
 public:
  /// A file that does not exist has no settings.
  explicit SettingsConversion(const fs::path& file);

  /// Counts as dealt with, together with all below it.
  project::Setting take(std::string_view key);
  /// Copies it, if it is set, to a dotted key of trodden.yaml.
  void carry(std::string_view from, std::string_view to);
  void set(std::string_view key, Json value);
  /// Names it as left out, unless it is absent or has the value that trodden behaves as.
  void leave_out(std::string_view key, std::string_view advice, const Json& harmless = Json());
  void leave_out(const project::Setting& setting, std::string_view key, std::string_view advice);

  /// Also names whatever was not read.
  ConvertedSettings finish() &&;

 private:
  void name_unread(const project::Setting& mapping, const std::string& prefix);

  project::Setting root_;
  std::set<std::string, std::less<>> taken_;
  ConvertedSettings converted_{Json::object()};
};

/// Calls `on_baseline` for each `folder`/SUITE/CASE.json, in order. An Error from it gets the file's name.
void for_each_baseline_file(const fs::path& folder, const std::function<void(const Json&)>& on_baseline);

ConvertedSettings convert_brooder_settings(const ForeignProject& foreign);
std::vector<ImportedRun> read_brooder_baselines(const ForeignProject& foreign, const Redactor& redactor,
                                                std::vector<std::string>& notes);
ConvertedSettings convert_agentguard_settings(const ForeignProject& foreign);
std::vector<ImportedRun> read_agentguard_baselines(const ForeignProject& foreign, const Redactor& redactor);

}  // namespace trodden::integrations
