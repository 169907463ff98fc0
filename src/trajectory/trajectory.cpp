#include "trodden/trajectory/trajectory.hpp"

#include "trodden/support/names.hpp"
#include "trodden/support/text.hpp"

namespace trodden {
namespace {

constexpr Names<Effect, 4> effect_names{"read", "write", "check", "ignore"};
constexpr Names<StepKind, 8> step_kind_names{"tool_call", "llm_call", "message",   "reasoning",
                                             "handoff",   "route",    "guardrail", "file"};

template <class Number>
void add_figure(std::optional<Number>& sum, const std::optional<Number>& figure) {
  if (figure) sum = sum.value_or(0) + *figure;
}

}  // namespace

std::string_view name_of(Effect effect) { return effect_names.of(effect); }
std::optional<Effect> effect_named(std::string_view name) { return effect_names.find(name); }
std::string_view name_of(StepKind kind) { return step_kind_names.of(kind); }
std::optional<StepKind> step_kind_named(std::string_view name) { return step_kind_names.find(name); }

std::string Step::full_name() const { return server.empty() ? name : server + "." + name; }

bool Step::is_named(std::string_view glob) const {
  return glob_matches(glob, name) || (!server.empty() && glob_matches(glob, full_name()));
}

Usage& Usage::operator+=(const Usage& other) {
  add_figure(input_tokens, other.input_tokens);
  add_figure(output_tokens, other.output_tokens);
  add_figure(total_tokens, other.total_tokens);
  add_figure(cached_tokens, other.cached_tokens);
  add_figure(cost_usd, other.cost_usd);
  add_figure(latency_ms, other.latency_ms);
  return *this;
}

}  // namespace trodden
