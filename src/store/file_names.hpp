#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trodden::store {

constexpr std::string_view baseline_extension = ".json";
constexpr std::string_view results_extension = ".results.json";
constexpr std::string_view recording_extension = ".recording.json";

/// The file name, without extension, for a suite or a case id. Names that are safe on every disk stay as
/// they are; any other becomes a readable part, "~" and a digest. No two differ only in letter case.
std::string file_stem(std::string_view name);
/// The name that has this stem, where the stem alone tells.
std::optional<std::string> name_from_stem(std::string_view stem);

/// Whether a file in a suite's folder is a baseline, and not one that lies beside it.
bool is_baseline_file(std::string_view file_name);

}  // namespace trodden::store
