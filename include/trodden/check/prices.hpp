#pragma once

#include <optional>
#include <string_view>

#include "trodden/project/prices.hpp"
#include "trodden/trajectory/trajectory.hpp"

namespace trodden::check {

std::optional<double> cost_of(std::string_view model, const Usage& usage, const project::Prices& overrides);
/// Prices each model call that reported no cost. The total stays unknown unless every call's is known.
void add_costs(Trajectory& trajectory, const project::Prices& overrides);
/// A call that reported no tokens because it failed, or reported 0, leaves no total incomplete.
bool used_nothing(const Step& model_call);

}  // namespace trodden::check
