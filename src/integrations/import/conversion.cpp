#include "integrations/import/conversion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trodden/support/text.hpp"

namespace trodden::integrations {

SettingsConversion::SettingsConversion(const fs::path& file)
    : root_(fs::exists(file) ? project::read_yaml(file) : project::parse_yaml("", "")) {}

project::Setting SettingsConversion::take(std::string_view key) {
  taken_.emplace(key);
  project::Setting setting = root_;
  for (const std::string_view part : split(key, '.')) setting = setting[part];
  return setting;
}

void SettingsConversion::carry(std::string_view from, std::string_view to) {
  if (const project::Setting setting = take(from)) set(to, setting.json());
}

void SettingsConversion::set(std::string_view key, Json value) {
  Json* place = &converted_.settings;
  for (const std::string_view part : split(key, '.')) place = &(*place)[std::string(part)];
  *place = std::move(value);
}

void SettingsConversion::leave_out(std::string_view key, std::string_view advice, const Json& harmless) {
  const project::Setting setting = take(key);
  if (!same_json(setting.json(), harmless)) leave_out(setting, key, advice);
}

void SettingsConversion::leave_out(const project::Setting& setting, std::string_view key,
                                   std::string_view advice) {
  if (setting.json().empty()) return;
  converted_.left_out.push_back(
      fmt::format("{}: {} was not carried over: {}", setting.location().text(), key, advice));
}

void SettingsConversion::name_unread(const project::Setting& mapping, const std::string& prefix) {
  for (const project::Setting& setting : mapping.members()) {
    const std::string key = prefix + setting.name();
    if (taken_.contains(key)) continue;
    if (setting.json().is_object()) {
      name_unread(setting, key + ".");
    } else {
      leave_out(setting, key, "trodden has no such setting");
    }
  }
}

ConvertedSettings SettingsConversion::finish() && {
  name_unread(root_, "");
  return std::move(converted_);
}

void for_each_baseline_file(const fs::path& folder, const std::function<void(const Json&)>& on_baseline) {
  if (!fs::is_directory(folder)) return;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (path.extension() == ".json" && !path.filename().native().starts_with("._")) files.push_back(path);
  }
  std::sort(files.begin(), files.end());
  for (const fs::path& file : files) {
    const std::string text = read_text_file(file);
    at_location({display_path(file)}, [&] { on_baseline(parse_json(text)); });
  }
}

}  // namespace trodden::integrations
