#pragma once

#include "trodden/check/result.hpp"

namespace trodden::report {

std::string render_junit(const check::Report& report);

}  // namespace trodden::report
