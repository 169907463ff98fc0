#pragma once

#include <vector>

#include "trodden/project/agent.hpp"

namespace trodden::project {

/// What the agent may load from `.env` files: beside its script, in its folder, and up to the project's root.
/// The first set that has a variable decides. Later ones keep values that lost, and those that another dotenv
/// library would read differently, since any of them may be a secret.
std::vector<Environment> read_dotenv_files(const Agent& agent, const fs::path& root);

}  // namespace trodden::project
