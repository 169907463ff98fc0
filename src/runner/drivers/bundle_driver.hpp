#pragma once

#include "runner/drivers/driver.hpp"

namespace trodden::runner {

/// Renders the prompt and calls the model itself. A failed call is the run's error.
std::unique_ptr<Driver> bundle_driver(const project::Bundle& bundle, const RunContext& context);

}  // namespace trodden::runner
