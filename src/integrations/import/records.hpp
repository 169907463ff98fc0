#pragma once

#include <functional>

#include "trodden/integrations/imports.hpp"

namespace trodden::integrations {

/// Calls `on_record` for each line of JSON Lines, each element of an array, or the one object. An Error
/// from it gets the record's line.
void for_each_record(std::string_view text, const std::string& file,
                     const std::function<void(const Json& record)>& on_record);

/// Builds a run from protocol events. Its input is the first user message.
ImportedRun run_from_events(std::vector<Json> events, const Redactor& redactor);
/// Sets the suite and id, redacted. With no id, one is derived from the input.
void name_run(ImportedRun& run, const std::string& suite, const std::string& id, const Redactor& redactor);

}  // namespace trodden::integrations
