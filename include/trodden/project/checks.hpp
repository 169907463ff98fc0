#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace trodden::project {

struct RubricAssertion {
  std::string rubric;
  double threshold = 0;
};

/// The `assert` and `budget` blocks that apply to a case: the project's, the suite's and its own.
struct Checks {
  std::vector<std::vector<std::string>> commands;  ///< `assert.command`, each as an argument list.
  std::vector<RubricAssertion> rubrics;

  bool has_budget() const;
};

/// US dollars for a million tokens.
struct Price {
  double input = 0;
  double output = 0;
  std::optional<double> cached_input;
};

/// By model. These override the built-in table.
using Prices = std::map<std::string, Price>;

}  // namespace trodden::project
