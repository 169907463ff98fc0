#include "trodden/check/prices.hpp"

#include <algorithm>
#include <cctype>

#include "trodden/support/text.hpp"

namespace trodden::check {
namespace {

struct ListedPrice {
  std::string_view model;
  project::Price price;
};

// List prices as of 2026-12, in US dollars for a million tokens: input, output, cached input. They are
// those of the standard tier and of short prompts, without introductory discounts. A dot in a model's
// name is written as a dash.
constexpr ListedPrice listed_prices[] = {
    {"gpt-4o-2024-05-13", {5, 15}},
    {"gpt-4o", {2.5, 10, 1.25}},
    {"gpt-4o-mini", {0.15, 0.6, 0.075}},
    {"gpt-4-1", {2, 8, 0.5}},
    {"gpt-4-1-mini", {0.4, 1.6, 0.1}},
    {"gpt-4-1-nano", {0.1, 0.4, 0.025}},
    {"gpt-5", {1.25, 10, 0.125}},
    {"gpt-5-mini", {0.25, 2, 0.025}},
    {"gpt-5-nano", {0.05, 0.4, 0.005}},
    {"gpt-5-pro", {15, 120}},
    {"gpt-5-1", {1.25, 10, 0.125}},
    {"gpt-5-2", {1.75, 14, 0.175}},
    {"gpt-5-4", {2.5, 15, 0.25}},
    {"gpt-5-4-mini", {0.75, 4.5, 0.075}},
    {"gpt-5-4-nano", {0.2, 1.25, 0.02}},
    {"gpt-5-5", {5, 30, 0.5}},
    {"gpt-5-6-luna", {0.2, 1.2, 0.02}},
    {"gpt-5-6-sol", {5, 30, 0.5}},
    {"gpt-5-6-terra", {2, 12, 0.2}},
    {"gpt-6-astra", {10, 50, 1}},
    {"gpt-6-luna", {0.1, 0.5, 0.01}},
    {"gpt-6-sol", {2, 10, 0.2}},
    {"gpt-6-1-sol", {2, 10, 0.1}},
    {"gpt-6-1-terra", {1, 5, 0.05}},
    {"gpt-6-2-astra", {8, 40, 0.4}},
    {"gpt-6-2-sol", {2, 10, 0.1}},
    {"gpt-6-3-astra", {8, 40, 0.4}},
    {"o1", {15, 60, 7.5}},
    {"o3", {2, 8, 0.5}},
    {"o3-mini", {1.1, 4.4, 0.55}},
    {"o3-pro", {20, 80}},
    {"o4-mini", {1.1, 4.4, 0.275}},
    {"text-embedding-3-small", {0.02, 0}},
    {"text-embedding-3-large", {0.13, 0}},
    {"text-embedding-ada-002", {0.1, 0}},
    {"text-embedding-ada-002-v2", {0.1, 0}},
    {"gemini-embedding-001", {0.15, 0}},
    {"amazon-titan-embed-text-v2:0", {0.02, 0}},
    {"claude-3-haiku", {0.25, 1.25, 0.03}},
    {"claude-3-opus", {15, 75, 1.5}},
    {"claude-3-5-haiku", {0.8, 4, 0.08}},
    {"claude-3-5-sonnet", {3, 15, 0.3}},
    {"claude-3-7-sonnet", {3, 15, 0.3}},
    {"claude-haiku-4-5", {1, 5, 0.1}},
    {"claude-haiku-5-5", {0.1, 0.5, 0.01}},
    {"claude-sonnet-4", {3, 15, 0.3}},
    {"claude-sonnet-4-5", {3, 15, 0.3}},
    {"claude-sonnet-4-6", {3, 15, 0.3}},
    {"claude-sonnet-5", {2, 10, 0.2}},
    {"claude-sonnet-5-5", {2, 10, 0.1}},
    {"claude-opus-4", {15, 75, 1.5}},
    {"claude-opus-4-1", {15, 75, 1.5}},
    {"claude-opus-4-5", {5, 25, 0.5}},
    {"claude-opus-4-6", {5, 25, 0.5}},
    {"claude-opus-4-7", {5, 25, 0.5}},
    {"claude-opus-4-8", {5, 25, 0.5}},
    {"claude-opus-5", {5, 25, 0.5}},
    {"claude-opus-5-5", {4, 20, 0.2}},
    {"claude-fable-5", {10, 50, 1}},
    {"claude-fable-5-1", {10, 50, 0.25}},
    {"gemini-2-0-flash", {0.1, 0.4, 0.025}},
    {"gemini-2-5-flash", {0.3, 2.5, 0.03}},
    {"gemini-2-5-flash-lite", {0.1, 0.4, 0.01}},
    {"gemini-2-5-pro", {1.25, 10, 0.125}},
    {"gemini-3-flash-preview", {0.5, 3, 0.05}},
    {"gemini-3-pro-preview", {2, 12, 0.2}},
    {"gemini-3-1-pro-preview", {2, 12, 0.2}},
    {"gemini-3-1-flash-lite", {0.25, 1.5, 0.025}},
    {"gemini-3-5-flash", {1.5, 9, 0.15}},
    {"gemini-3-5-flash-lite", {0.3, 2.5, 0.03}},
    {"gemini-3-6-flash", {1.5, 7.5, 0.15}},
    {"gemini-3-7-flash", {1.5, 7.5, 0.15}},
    {"gemini-3-8-flash", {1.5, 7.5, 0.15}},
};

/// "gpt-4o" for "gpt-4o-2024-08-06", but not for "gpt-4o-mini", which is another model.
bool is_release_of(std::string_view name, std::string_view model) {
  if (!name.starts_with(model)) return false;
  const std::string_view rest = name.substr(model.size());
  const size_t digits = rest.find_first_not_of("0123456789", 1);
  const bool dated = rest.size() > 3 && std::min(digits, rest.size()) > 3;
  return rest.empty() || rest == "-latest" || rest.starts_with("-v1") ||
         ((rest[0] == '-' || rest[0] == '@') && dated);
}

/// Without what routers and clouds put first, as in "openai/gpt-4o" and "us.anthropic.claude-opus-4".
std::string plain_model_name(std::string_view model) {
  std::string name = ascii_lower(model.substr(model.rfind('/') + 1));
  if (const size_t vendor = name.find("anthropic."); vendor != name.npos)
    name.erase(0, name.find('.', vendor) + 1);
  return replace_all(name, ".", "-");
}

std::optional<project::Price> price_of(std::string_view model, const project::Prices& overrides) {
  if (const auto exact = overrides.find(std::string(model)); exact != overrides.end()) return exact->second;
  const std::string name = plain_model_name(model);
  // In reverse, a longer name comes before the names that begin it.
  for (auto entry = overrides.rbegin(); entry != overrides.rend(); ++entry) {
    if (is_release_of(name, plain_model_name(entry->first))) return entry->second;
  }
  for (const ListedPrice& listed : listed_prices) {
    if (is_release_of(name, listed.model)) return listed.price;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> cost_of(std::string_view model, const Usage& usage, const project::Prices& overrides) {
  if (!usage.input_tokens || !usage.output_tokens) return std::nullopt;
  const std::optional<project::Price> price = price_of(model, overrides);
  if (!price) return std::nullopt;
  const auto input = static_cast<double>(*usage.input_tokens);
  const double cached = std::min(input, static_cast<double>(usage.cached_tokens.value_or(0)));
  return ((input - cached) * price->input + cached * price->cached_input.value_or(price->input) +
          static_cast<double>(*usage.output_tokens) * price->output) /
         1e6;
}

void add_costs(Trajectory& trajectory, const project::Prices& overrides) {
  std::optional<double> total;
  bool complete = true;
  for (Step& step : trajectory.steps) {
    if (step.kind != StepKind::llm_call) continue;
    if (!step.usage.cost_usd) step.usage.cost_usd = cost_of(step.name, step.usage, overrides);
    if (step.usage.cost_usd) {
      total = total.value_or(0) + *step.usage.cost_usd;
    } else if (!used_nothing(step)) {
      complete = false;
    }
  }
  if (total || !complete) trajectory.usage.cost_usd = complete ? total : std::nullopt;
}

bool used_nothing(const Step& model_call) {
  const Usage& usage = model_call.usage;
  return usage.total_tokens == 0 || (model_call.error && !usage.total_tokens && !usage.input_tokens);
}

}  // namespace trodden::check
