#pragma once

#include "trodden/check/assertions.hpp"

namespace trodden::check {

void add_output_failures(const project::OutputAssertions& output, const Evidence& evidence,
                         Failures& failures);

}  // namespace trodden::check
