#pragma once

#include <string>

#include "trodden/support/files.hpp"

namespace trodden::integrations::github {

/// The path from the top of the checkout.
std::string workspace_path(const fs::path& path);

}  // namespace trodden::integrations::github
