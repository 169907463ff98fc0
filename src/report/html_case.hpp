#pragma once

#include "trodden/check/result.hpp"

namespace trodden::report::html {

/// A case of a report, folded unless `open`.
std::string case_details(const check::CaseResult& result, const std::string& approve_command, bool open);

}  // namespace trodden::report::html
