#pragma once

#include <string>
#include <vector>

#include "trodden/trajectory/trajectory.hpp"

namespace trodden::project {

/// A case must match one entry of each list that is not empty.
struct Selection {
  std::vector<std::string> suites;
  std::vector<std::string> cases;  ///< `id` or `suite/id`
  std::vector<std::string> tags;

  bool is_filtered() const { return !suites.empty() || !cases.empty() || !tags.empty(); }
  bool includes(const CaseKey& key, const std::vector<std::string>& case_tags) const;
};

}  // namespace trodden::project
