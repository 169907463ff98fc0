#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace trodden {

using Environment = std::map<std::string, std::string>;

Environment current_environment();
/// A variable that is set and not empty.
std::optional<std::string> environment_variable(const char* name);
/// The first of these variables that is not blank, or "". A null name is skipped.
std::string first_value(const Environment& environment, std::initializer_list<const char*> names);
/// Milliseconds since 1970.
int64_t now_ms();

}  // namespace trodden
