#pragma once

#include "trodden/check/result.hpp"

namespace trodden::report {

std::string render_json(const check::Report& report);

}  // namespace trodden::report
