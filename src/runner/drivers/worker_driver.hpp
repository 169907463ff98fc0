#pragma once

#include "runner/drivers/driver.hpp"

namespace trodden::runner {

/// Keeps one process for many cases, each of which it closes with an `end` event.
std::unique_ptr<Driver> worker_driver(const project::Agent& agent, RunContext& context);

}  // namespace trodden::runner
