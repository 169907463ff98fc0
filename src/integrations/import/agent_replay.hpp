#pragma once

#include "trodden/integrations/imports.hpp"

namespace trodden::integrations {

std::vector<ImportedRun> read_agent_replay(const fs::path& path, const std::string& suite,
                                           const Redactor& redactor);

}  // namespace trodden::integrations
