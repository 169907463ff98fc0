#include "trodden/project/selection.hpp"

#include <algorithm>

namespace trodden::project {

bool Selection::includes(const CaseKey& key, const std::vector<std::string>& case_tags) const {
  const auto allows = [](const std::vector<std::string>& wanted, const std::vector<std::string>& names) {
    return wanted.empty() ||
           std::find_first_of(wanted.begin(), wanted.end(), names.begin(), names.end()) != wanted.end();
  };
  return allows(suites, {key.suite}) && allows(cases, {key.id, key.text()}) && allows(tags, case_tags);
}

}  // namespace trodden::project
