#pragma once

#include "cli/command.hpp"

namespace trodden::cli {

/// trodden(1), in roff.
std::string man_page(const Commands& commands);

}  // namespace trodden::cli
