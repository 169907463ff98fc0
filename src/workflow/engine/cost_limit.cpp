#include "workflow/engine/cost_limit.hpp"

#include <fmt/format.h>

#include "trodden/check/prices.hpp"

namespace trodden::workflow {

bool CostLimit::spend(const std::string& model, const Usage& usage) {
  if (!max_usd_) return true;
  const std::optional<double> cost =
      usage.cost_usd ? usage.cost_usd : check::cost_of(model, usage, project_.prices);
  const std::lock_guard lock(mutex_);
  if (overspent_) return false;
  spent_usd_ += cost.value_or(0);
  if (!cost) {
    overspent_ = fmt::format(
        "--max-cost cannot be kept, since the cost of a call to '{}' is unknown. It needs token counts, "
        "and a price under budget.prices.",
        model);
  } else if (spent_usd_ > *max_usd_) {
    overspent_ = fmt::format("The run stopped at ${:.4f}, past --max-cost {:g}.", spent_usd_, *max_usd_);
  }
  return !overspent_;
}

std::optional<std::string> CostLimit::overspent() const {
  const std::lock_guard lock(mutex_);
  return overspent_;
}

}  // namespace trodden::workflow
