#include "trodden/trajectory/builder.hpp"

#include <vector>

#include "unit/catch.hpp"

using namespace trodden;

namespace {

struct SourcedEvent {
  const char* text;
  EventSource source = EventSource::reported;
};

constexpr EventSource observed = EventSource::observed;

Trajectory built_from(const std::vector<SourcedEvent>& events) {
  const Redactor redactor({}, {});
  TrajectoryBuilder builder(redactor);
  for (const SourcedEvent& event : events) builder.add(parse_json(event.text), event.source);
  return std::move(builder).finish();
}

std::string names_in(const Trajectory& trajectory) {
  std::string names;
  for (const Step& step : trajectory.steps) names += step.name + " ";
  return names;
}

}  // namespace

TEST_CASE("a result goes to the call with its id, else to the earliest of its name") {
  const Trajectory run = built_from({{R"({"type":"tool_call","name":"a","id":1})"},
                                     {R"({"type":"tool_call","name":"a"})"},
                                     {R"({"type":"tool_call","name":"a","id":"z"})"},
                                     {R"({"type":"tool_result","id":"z","error":"no"})"},
                                     {R"({"type":"tool_result","name":"a","result":null})"},
                                     {R"({"type":"tool_result","name":"a","result":2})"}});
  CHECK(run.steps.at(0).result.value().is_null());
  CHECK(run.steps.at(1).result.value() == 2);
  CHECK(run.steps.at(2).error == "no");
}

TEST_CASE("a call that is reported and observed is one step, as the agent reported it") {
  const Trajectory run = built_from(
      {{R"({"type":"llm_call","model":"m","input_tokens":10,"output_tokens":5})", observed},
       {R"({"type":"tool_call","name":"refund","id":"c1","args":{"amount":"49"}})", observed},
       {R"({"type":"llm_call","input_tokens":10})"},
       {R"({"type":"tool_call","name":"verify"})"},
       {R"({"type":"tool_call","name":"refund","id":"own","args":{"amount":49},"effect":"write"})"},
       {R"({"type":"tool_result","id":"own","error":"declined"})"},
       {R"({"type":"tool_result","id":"c1","result":"Error: declined"})", observed}});
  REQUIRE(names_in(run) == "m verify refund ");
  CHECK(run.usage.total_tokens == 15);
  const Step& refund = run.steps.back();
  CHECK(refund.args.at("amount") == 49);
  CHECK(refund.effect == Effect::write);
  CHECK(refund.error == "declined");
  CHECK_FALSE(refund.result);
}

TEST_CASE("parallel calls keep the model's order and batch, and pair by their arguments") {
  const Trajectory run =
      built_from({{R"({"type":"tool_call","name":"a","args":{"n":1},"batch":"x"})", observed},
                  {R"({"type":"tool_call","name":"a","args":{"n":2},"batch":"x"})", observed},
                  {R"({"type":"tool_call","name":"a","args":{"n":2},"result":"two"})"},
                  {R"({"type":"tool_call","name":"a","args":{"n":1},"result":"one"})"}});
  REQUIRE(run.steps.size() == 2);
  CHECK(run.steps[0].result.value() == "one");
  CHECK(run.steps[0].batch == 1);
  CHECK(run.steps[1].batch == 1);
}

TEST_CASE("a write that ran twice for one request of the model stays two steps") {
  const SourcedEvent reported{R"({"type":"tool_call","name":"pay"})"};
  CHECK(names_in(built_from({{reported.text, observed}, reported, reported})) == "pay pay ");
}

TEST_CASE("three sources of one call give one step") {
  const char* call = R"({"type":"tool_call","name":"pay"})";
  CHECK(names_in(built_from({{call, observed}, {call}, {call, EventSource::traced}})) == "pay ");
}

TEST_CASE("a wrong field is named") {
  const auto [event, cause] = GENERATE(table<const char*, const char*>({
      {R"({"type":"tool_call"})", "has no 'name'"},
      {R"({"type":"tool_call","name":"a","effect":"reed"})", "read, write, check or ignore"},
      {R"({"type":"tool_result","id":"x"})", "no tool_call before it"},
      {R"({"type":"llm_call","input_tokens":-1})", "'input_tokens' must be a number"},
      {R"({"type":"guardrail","name":"g"})", "has no 'triggered'"},
      {R"({"type":"message","role":"user","content":"hi"})", "has no 'text'"},
      {R"({"type":"output"})", "has no 'value'"},
  }));
  const SourcedEvent wrong{event};
  CHECK(mentions(error_of([&] { built_from({wrong}); }), cause));
}
