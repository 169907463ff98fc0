#pragma once

#include <mutex>

#include "trodden/project/project.hpp"

namespace trodden::workflow {

/// Keeps --max-cost. Safe to use from several threads.
class CostLimit {
 public:
  CostLimit(std::optional<double> max_usd, const project::Project& project)
      : max_usd_(max_usd), project_(project) {}

  /// Counts a model call, and returns whether more may follow.
  bool spend(const std::string& model, const Usage& usage);
  /// Why no more may follow.
  std::optional<std::string> overspent() const;

 private:
  std::optional<double> max_usd_;
  const project::Project& project_;
  mutable std::mutex mutex_;  ///< Guards what follows.
  double spent_usd_ = 0;
  std::optional<std::string> overspent_;
};

}  // namespace trodden::workflow
