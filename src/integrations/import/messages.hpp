#pragma once

#include "trodden/integrations/imports.hpp"

namespace trodden::integrations {

std::vector<ImportedRun> read_message_log(std::string_view text, const ImportSource& source,
                                          const std::string& suite, const Redactor& redactor);

}  // namespace trodden::integrations
