#pragma once

#include <string>
#include <vector>

namespace trodden::report {

/// Rows of equal length as aligned columns, safe for a terminal.
std::string columns(const std::vector<std::vector<std::string>>& rows);

}  // namespace trodden::report
