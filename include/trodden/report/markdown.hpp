#pragma once

#include "trodden/report/report.hpp"

namespace trodden::report {

/// At most `max_bytes`, if that is a few thousand or more: the least pressing cases are left out.
std::string render_markdown(const check::Report& report, Detail detail, size_t max_bytes);

}  // namespace trodden::report
