#pragma once

#include <functional>
#include <set>

#include "trodden/integrations/imports.hpp"
#include "trodden/project/yaml.hpp"

namespace trodden::integrations {

/// Reads another tool's configuration by dotted keys, and remembers what was never read.
class SettingsConversion {
 public:
  /// A file that does not exist has no settings.
  explicit SettingsConversion(const fs::path& file);

  /// Returns the setting, and marks it and all below it as read.
  project::Setting take(std::string_view key);
  /// Copies it, if it is set, to a dotted key of trodden.yaml.
  void carry(std::string_view from, std::string_view to);
  void set(std::string_view key, Json value);
  /// Names it as left out, unless it is absent or has the value that trodden behaves as.
  void leave_out(std::string_view key, std::string_view advice, const Json& harmless = Json());
  void leave_out(const project::Setting& setting, std::string_view key, std::string_view advice);

  /// Names every setting that was not read as left out.
  ConvertedSettings finish() &&;

 private:
  void name_unread(const project::Setting& mapping, const std::string& prefix);

  project::Setting root_;
  std::set<std::string, std::less<>> taken_;
  ConvertedSettings converted_{Json::object()};
};

/// Calls `on_baseline` for each `folder`/SUITE/CASE.json, in order. An Error from it gets the file's name.
void for_each_baseline_file(const fs::path& folder, const std::function<void(const Json&)>& on_baseline);

}  // namespace trodden::integrations
