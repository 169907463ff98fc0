#pragma once

#include <string>

#include "trodden/compare/change.hpp"
#include "trodden/project/rules.hpp"
#include "trodden/trajectory/baseline.hpp"

namespace trodden::compare {

/// The `llm` or `command` judge. Called from several threads, and never with equal texts.
class OutsideJudge {
 public:
  struct Decision {
    bool same = false;
    std::string reason;
  };

  virtual ~OutsideJudge() = default;
  /// Throws Error where it cannot decide.
  virtual Decision decide(const std::string& question, const std::string& before,
                          const std::string& after) = 0;
};

/// All that decides a comparison besides the two sides.
struct Standard {
  const project::Rules& rules;
  OutsideJudge* judge = nullptr;  ///< Set where the rules name one.
};

/// Throws Error where a judge or a regular expression fails.
Comparison compare(const Baseline& baseline, const Trajectory& run, const Standard& standard);

}  // namespace trodden::compare
