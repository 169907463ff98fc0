#include "check/budgets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "trodden/check/prices.hpp"
#include "trodden/support/names.hpp"

namespace trodden::check {
namespace {

using project::Figure;
using project::Limit;

constexpr Names<Figure, 5> figure_names{"total_tokens", "input_tokens", "output_tokens", "cost_usd",
                                        "latency_ms"};

std::optional<double> figure_in(const Usage& usage, Figure figure) {
  switch (figure) {
    case Figure::total_tokens: return usage.total_tokens;
    case Figure::input_tokens: return usage.input_tokens;
    case Figure::output_tokens: return usage.output_tokens;
    case Figure::cost_usd: return usage.cost_usd;
    case Figure::latency_ms: return usage.latency_ms;
  }
  return std::nullopt;
}

std::string figure_text(Figure figure, double value) {
  return figure == Figure::cost_usd ? fmt::format("${:.6g}", value)
                                    : fmt::format("{:.0f}", std::floor(value + 1e-6));
}

Json figure_json(Figure figure, double value) {
  return figure == Figure::cost_usd ? Json(value) : Json(static_cast<int64_t>(std::min(value + 1e-6, 1e18)));
}

/// Sums of prices are not exact in binary.
bool exceeds_limit(double value, double most) { return value > most * (1 + 1e-12); }

/// The first model call that leaves the run's total of this figure incomplete.
std::optional<size_t> call_without(const Trajectory& run, Figure figure) {
  for (size_t i = 0; i < run.steps.size() && figure != Figure::latency_ms; ++i) {
    const Step& step = run.steps[i];
    if (step.kind == StepKind::llm_call && !used_nothing(step) && !figure_in(step.usage, figure)) return i;
  }
  return std::nullopt;
}

std::string why_unknown(const Trajectory& run, Figure figure, std::optional<size_t> step) {
  if (figure == Figure::latency_ms) return "the run was not timed";
  if (!step) return "the agent reported no model call. Send llm_call events, or set `capture`";
  const Step& call = run.steps[*step];
  if (figure != Figure::cost_usd) return "a model call reported no such count";
  if (!call.usage.input_tokens || !call.usage.output_tokens) {
    return "a model call reported neither its cost nor its input and output tokens";
  }
  if (call.name.empty()) return "a model call reported neither its cost nor its model";
  return fmt::format("there is no price for the model '{}'. Add it under budget.prices", call.name);
}

/// The run's figure; or nothing, with a failure where it should have been known.
std::optional<double> measured_figure(Figure figure, const Limit& limit, const Evidence& evidence,
                                      Failures& failures) {
  if (figure == Figure::latency_ms && evidence.replayed) return std::nullopt;
  const std::optional<double> value = figure_in(evidence.run.usage, figure);
  const std::optional<size_t> step = call_without(evidence.run, figure);
  if (value && !step) return value;
  const std::string message =
      fmt::format("{} is not known: {}", figure_names.of(figure), why_unknown(evidence.run, figure, step));
  failures.push_back({"budget", limit.rule, message, limit.most, nullptr, step});
  return std::nullopt;
}

void add_increase_failure(Figure figure, const Limit& limit, const Evidence& evidence, Failures& failures) {
  const std::optional<double> now = measured_figure(figure, limit, evidence, failures);
  if (!now) return;
  const std::string_view name = figure_names.of(figure);
  const std::optional<double> before = figure_in(evidence.accepted->usage, figure);
  if (!before) {
    failures.push_back(
        {"budget", limit.rule,
         fmt::format("the baseline has no {} to compare with: run `trodden approve --usage`", name), nullptr,
         figure_json(figure, *now)});
    return;
  }
  const double most = *before * (1 + limit.most);
  if (!exceeds_limit(*now, most)) return;
  const std::string rise = *before > 0 ? fmt::format("+{:.0f}%", (*now / *before - 1) * 100) : "up";
  failures.push_back(
      {"budget", limit.rule,
       fmt::format("{} {} is {} on the baseline's {} (limit {})", name, figure_text(figure, *now), rise,
                   figure_text(figure, *before), figure_text(figure, most)),
       figure_json(figure, most), figure_json(figure, *now)});
}

}  // namespace

void add_increase_failures(const std::map<Figure, Limit>& limits, const Evidence& evidence,
                           Failures& failures) {
  for (const auto& [figure, limit] : limits) add_increase_failure(figure, limit, evidence, failures);
}

void add_budget_failures(const project::Case& tested, const Evidence& evidence, Failures& failures) {
  const project::Budget& budget = tested.checks->budget;
  for (const auto& [figure, limit] : budget.ceilings) {
    const std::optional<double> value = measured_figure(figure, limit, evidence, failures);
    if (!value || !exceeds_limit(*value, limit.most)) continue;
    failures.push_back({"budget", limit.rule,
                        fmt::format("{} {} is over the limit of {}", figure_names.of(figure),
                                    figure_text(figure, *value), figure_text(figure, limit.most)),
                        figure_json(figure, limit.most), figure_json(figure, *value)});
  }
  if (budget.increases.empty()) return;
  if (evidence.accepted != nullptr) return add_increase_failures(budget.increases, evidence, failures);
  // A snapshot case with no baseline is NEW, which fails the run and can be approved.
  if (tested.snapshot) return;
  failures.push_back({"budget", budget.increases.begin()->second.rule,
                      "there is no baseline to measure an increase from: run `trodden record`",
                      "a baseline"});
}

}  // namespace trodden::check
