#pragma once

#include <map>
#include <string>

#include "trodden/check/result.hpp"
#include "trodden/compare/compare.hpp"
#include "trodden/compare/effects.hpp"
#include "trodden/compare/variation.hpp"
#include "trodden/workflow/console.hpp"

namespace trodden::workflow {

/// What `record` tells the user beyond each case's line: counts, and the effects that it inferred.
class RecordSummary {
 public:
  enum class Disposition { written, unchanged, skipped, refused };

  void count(Disposition disposition) { ++counts_[disposition]; }
  void note_tools(const Baseline& baseline, const project::Rules& rules);

  std::string text(const fs::path& baselines) const;

 private:
  size_t count_of_cases(Disposition disposition) const;

  std::map<Disposition, size_t> counts_;
  std::map<std::string, compare::ResolvedEffect> inferred_;
  compare::OpenQuestions open_;
};

std::string_view disposition_name(RecordSummary::Disposition disposition);
/// "3 runs, 2 variants".
std::string describe_recorded(const Baseline& baseline);
/// A warning of a log line that was probably meant as an event: indented, coloured, a Python dict, on stderr.
std::optional<std::string> event_left_in_log(const std::string& log);

}  // namespace trodden::workflow
