#pragma once

#include "trodden/project/setting.hpp"

namespace trodden::project {

/// One YAML document, with `<<` merged. An empty one is null. `file` is for error messages.
Setting parse_yaml(std::string_view text, const std::string& file);
Setting read_yaml(const fs::path& path);

}  // namespace trodden::project
