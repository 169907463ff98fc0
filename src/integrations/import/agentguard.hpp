#pragma once

#include "trodden/integrations/imports.hpp"

namespace trodden::integrations {

ConvertedSettings convert_agentguard_settings(const ForeignProject& foreign);
std::vector<ImportedRun> read_agentguard_baselines(const ForeignProject& foreign, const Redactor& redactor);

}  // namespace trodden::integrations
