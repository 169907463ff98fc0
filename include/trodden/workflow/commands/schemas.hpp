#pragma once

#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

/// The JSON Schema of "config", "events" or "report".
std::string_view schema_of(std::string_view name);

}  // namespace trodden::workflow
