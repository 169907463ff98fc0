#pragma once

#include "trodden/check/assertions.hpp"

namespace trodden::check {

void add_regression_failures(const project::Checks& checks, const Evidence& evidence, Failures& failures);

}  // namespace trodden::check
