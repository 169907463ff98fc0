#include "workflow/selection/case_names.hpp"

#include <fmt/format.h>

#include "trodden/project/selection.hpp"
#include "trodden/support/text.hpp"

namespace trodden::workflow {

std::vector<CaseKey> cases_named(const std::string& name, const std::vector<CaseKey>& known,
                                 std::string_view of_what) {
  const project::Selection selection{.cases = {name}};
  std::vector<CaseKey> found;
  for (const CaseKey& key : known) {
    if (selection.includes(key, {})) found.push_back(key);
  }
  if (!found.empty()) return found;

  std::vector<std::string> spellings;
  spellings.reserve(known.size());
  for (const CaseKey& key : known) spellings.push_back(contains(name, "/") ? key.text() : key.id);
  throw Error(fmt::format("'{}' matches no case{}", name, of_what),
              known.empty() ? "" : fmt::format("Did you mean '{}'?", nearest_name(name, spellings)));
}

std::set<CaseKey> cases_named(const std::vector<std::string>& names, const check::Report& report,
                              SharedIds shared) {
  std::vector<CaseKey> known;
  known.reserve(report.cases.size());
  for (const check::CaseResult& result : report.cases) known.push_back(result.key());
  std::set<CaseKey> named;
  for (const std::string& name : names) {
    const std::vector<CaseKey> found = cases_named(name, known, " of that run");
    if (found.size() > 1 && shared == SharedIds::refuse) {
      throw Error(fmt::format("'{}' is a case of several suites", name),
                  fmt::format("Name the suite too, as in {} or {}.", found[0].text(), found[1].text()));
    }
    named.insert(found.begin(), found.end());
  }
  return named;
}

}  // namespace trodden::workflow
