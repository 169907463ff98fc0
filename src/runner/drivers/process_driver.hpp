#pragma once

#include "runner/drivers/driver.hpp"

namespace trodden::runner {

/// Starts a process for each case.
std::unique_ptr<Driver> process_driver(const project::Agent& agent, RunContext& context);

}  // namespace trodden::runner
