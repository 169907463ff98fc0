#pragma once

#include <string>

#include "trodden/report/report.hpp"

namespace trodden::report {

std::string render_table(const check::RunResult& run, const Style& style);
std::string render_json(const check::RunResult& run);
std::string render_junit(const check::RunResult& run);
std::string render_html(const check::RunResult& run);

}  // namespace trodden::report
