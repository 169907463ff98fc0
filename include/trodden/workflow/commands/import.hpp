#pragma once

#include "trodden/integrations/imports.hpp"
#include "trodden/workflow/options.hpp"

namespace trodden::workflow {

int import_file(const ProjectOptions& project, const integrations::ImportSource& source, bool as_baselines,
                const PromotionOptions& options, Console& console);

}  // namespace trodden::workflow
