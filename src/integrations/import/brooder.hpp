#pragma once

#include "trodden/integrations/imports.hpp"

namespace trodden::integrations {

ConvertedSettings convert_brooder_settings(const ForeignProject& foreign);
std::vector<ImportedRun> read_brooder_baselines(const ForeignProject& foreign, const Redactor& redactor,
                                                std::vector<std::string>& notes);

}  // namespace trodden::integrations
