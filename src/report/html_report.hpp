#pragma once

#include "trodden/check/result.hpp"

namespace trodden::report {

std::string render_html(const check::Report& report);

}  // namespace trodden::report
