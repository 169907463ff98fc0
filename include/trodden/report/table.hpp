#pragma once

#include "trodden/report/report.hpp"

namespace trodden::report {

std::string render_table(const check::Report& report, const Style& style);
/// One case as the table shows it.
std::string render_case(const check::CaseResult& result, const Style& style);

}  // namespace trodden::report
