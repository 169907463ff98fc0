#include "trodden/compare/change.hpp"

#include <algorithm>

#include "trodden/support/names.hpp"

namespace trodden::compare {

std::string_view name_of(Severity severity) {
  return Names<Severity, 3>("none", "expected", "suspicious").of(severity);
}

Severity Comparison::severity() const {
  Severity worst = Severity::none;
  for (const Change& change : changes) worst = std::max(worst, change.severity);
  return worst;
}

}  // namespace trodden::compare
