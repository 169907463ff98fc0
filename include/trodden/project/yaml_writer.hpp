#pragma once

#include <string>
#include <vector>

#include "trodden/support/json.hpp"

namespace trodden::project {

/// Block YAML that reads back as `value`. In every mapping, `leading_keys` come first, in that order.
std::string to_yaml(const Json& value, const std::vector<std::string_view>& leading_keys = {});

}  // namespace trodden::project
