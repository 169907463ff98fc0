#pragma once

#include <vector>

#include "trodden/trajectory/trajectory.hpp"

namespace trodden::mocks {

/// The mocks that may answer a tool call, in their order. `offered` has a mock, or a list, by tool name.
/// The Python and Node packages match in the agent's process; tests/sdk/mock_cases.json holds all three to
/// the same answers.
std::vector<const Json*> matching_mocks(const Json& offered, const Step& call);

}  // namespace trodden::mocks
