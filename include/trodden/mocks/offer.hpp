#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "trodden/project/project.hpp"
#include "trodden/trajectory/baseline.hpp"

namespace trodden::mocks {

/// What an agent is sent so that it can answer its own calls: mocks, and the effect of each known tool,
/// by which the packages tell an unmatched read from an unmatched write.
class Offer {
 public:
  explicit Offer(const project::Case& tested);

  /// Whether the case answers calls from recorded results, and so needs `add`.
  bool needs_baselines() const { return tested_.mock_mode == project::MockMode::recorded; }
  /// A script's cases are not known beforehand, so it is offered every baseline. A call that had different
  /// results in two of them gets no mock.
  void add(const Baseline& baseline);

  /// By tool name: the case's own mocks, and recorded results for the other tools. Null for none.
  Json mocks() const;
  /// By tool name or glob. Null where the case has no `mock_mode`.
  const Json& effects() const { return effects_; }

 private:
  using ToolAndArguments = std::pair<std::string, std::string>;

  const project::Case& tested_;
  Json effects_;
  std::map<ToolAndArguments, Json> recorded_;  ///< Each call's mocks, in the order of their use.
  std::set<ToolAndArguments> disputed_;
};

}  // namespace trodden::mocks
