#include "trodden/check/prices.hpp"

#include "unit/catch.hpp"

using namespace trodden;

namespace {

double price_of_a_million(std::string_view model, const project::Prices& overrides = {}) {
  return check::cost_of(model, {.input_tokens = 1'000'000, .output_tokens = 0}, overrides).value_or(-1);
}

}  // namespace

TEST_CASE("a model is priced under its dated and routed names") {
  CHECK(price_of_a_million("gpt-4o-2024-08-06") == 2.5);
  CHECK(price_of_a_million("gpt-4o-2024-05-13") == 5);
  CHECK(price_of_a_million("openai/gpt-4o-mini") == 0.15);
  CHECK(price_of_a_million("us.anthropic.claude-opus-4-5-20251101-v1:0") == 5);
  CHECK(price_of_a_million("claude-opus-4@20250514") == 15);
  CHECK(price_of_a_million("models/gemini-2.0-flash-001") == 0.1);
}

TEST_CASE("a model does not take the price of another whose name begins its own") {
  CHECK(price_of_a_million("gpt-4o-audio-preview") == -1);
  CHECK(price_of_a_million("claude-opus-4-99") == -1);
  CHECK(price_of_a_million("gpt-5.99") == -1);
  CHECK(price_of_a_million("gpt-4o-mini", {{"gpt-4o", {9, 9}}}) == 0.15);
  CHECK(price_of_a_million("gpt-4o-2024-08-06", {{"gpt-4o", {9, 9}}}) == 9);
}

TEST_CASE("cached tokens are part of the input, at their own rate") {
  const Usage usage{.input_tokens = 1000, .output_tokens = 100, .cached_tokens = 400};
  CHECK(check::cost_of("m", usage, {{"m", {10, 20, 1}}}).value_or(0) == Approx(0.0084));
  CHECK(check::cost_of("m", usage, {{"m", {10, 20}}}).value_or(0) == Approx(0.012));
}

TEST_CASE("one call of unknown cost leaves the total unknown") {
  const Usage tokens{.input_tokens = 1'000'000, .output_tokens = 0};
  Trajectory run;
  run.steps = {{.kind = StepKind::llm_call, .name = "gpt-4o", .usage = tokens},
               {.kind = StepKind::llm_call, .name = "gpt-4o", .usage = {.cost_usd = 1}},
               {.kind = StepKind::llm_call, .name = "gpt-4o", .error = "429"}};
  check::add_costs(run, {});
  CHECK(run.usage.cost_usd == 3.5);
  run.steps.push_back({.kind = StepKind::llm_call, .name = "unlisted", .usage = tokens});
  check::add_costs(run, {});
  CHECK_FALSE(run.usage.cost_usd);
}
