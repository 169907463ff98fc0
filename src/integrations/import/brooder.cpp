#include "integrations/import/brooder.hpp"

#include <fmt/format.h>

#include "integrations/import/conversion.hpp"
#include "integrations/import/records.hpp"
#include "trodden/query/jsonpath.hpp"
#include "trodden/support/text.hpp"

namespace trodden::integrations {
namespace {

constexpr int64_t brooder_schema = 2;
constexpr std::string_view no_tolerance_advice =
    "numbers compare exactly; free the argument with `ignore` if it is noise";

void convert_brooder_judge(SettingsConversion& conversion, const project::Setting& judge) {
  const bool asks_model = judge.json().is_object() && judge["mode"] && judge["mode"].text() == "llm";
  if (!asks_model) {
    // Exact is brooder's default, so only a project that says so keeps it.
    if (judge) conversion.set("judge", "exact");
    return;
  }
  const std::string provider = judge["provider"].text_or("openai");
  if (provider != "openai" && provider != "anthropic") {
    return conversion.leave_out(judge, "judge",
                                "the llm judge speaks to openai, anthropic or a compatible base_url");
  }
  conversion.set("judge.llm.provider", provider);
  for (const project::Setting& setting : judge.members()) {
    const std::string& name = setting.name();
    if (name == "model" || name == "base_url") {
      if (setting) conversion.set("judge.llm." + name, setting.text());
    } else if (name != "mode" && name != "provider") {
      conversion.leave_out(setting, "judge." + name,
                           "the llm judge takes its provider's usual key and its own limits");
    }
  }
}

void convert_brooder_tool(SettingsConversion& conversion, const project::Setting& rules,
                          const std::string& key, Json& ignored) {
  for (const project::Setting& rule : rules.members()) {
    if (rule.name() == "ignore") {
      for (const std::string& name : rule.texts()) ignored.push_back(query::path_text({name}));
    } else if (key != "normalize" || rule.name() != "tools") {
      conversion.leave_out(rule, key + "." + rule.name(), no_tolerance_advice);
    }
  }
}

void convert_brooder_normalize(SettingsConversion& conversion, const project::Setting& normalize) {
  Json tools;
  const auto add_tool = [&](const project::Setting& rules, const std::string& name, const std::string& key) {
    Json ignored;
    convert_brooder_tool(conversion, rules, key, ignored);
    if (!ignored.empty()) tools[name]["ignore"] = std::move(ignored);
  };
  add_tool(normalize, "*", "normalize");
  for (const project::Setting& tool : normalize["tools"].members()) {
    add_tool(tool, tool.name(), "normalize.tools." + tool.name());
  }
  if (!tools.empty()) conversion.set("tools", std::move(tools));
}

/// Null for a step that only repeats the answer.
Json brooder_event(const Json& step, const Json& run) {
  const std::string kind = string_member(step, "kind");
  const std::string name = string_member(step, "name");
  const Json& args = member(step, "args");
  const Json& result = member(step, "result");
  if (kind == "final") return nullptr;
  if (kind == "turn") return {{"type", "llm_call"}, {"model", member(run, "model")}};
  if (kind != "tool") throw Error(fmt::format("'{}' is not a kind of brooder step", kind));
  // brooder records these as tools, where trodden has steps of their own.
  if (name.starts_with("llm:")) return {{"type", "message"}, {"role", "assistant"}, {"text", result}};
  if ((name == "handoff" && args.contains("to")) || (name == "guardrail" && args.contains("triggered"))) {
    Json event = args;
    event["type"] = name;
    return event;
  }
  Json event = {{"type", "tool_call"}, {"name", name}, {"args", args}};
  if (!result.is_null()) event["result"] = result;
  return event;
}

/// What @trodden.record makes of the same call; nothing where that depends on the parameters' names.
std::optional<Json> brooder_input(const Json& inputs) {
  const Json& args = member(inputs, "args");
  const Json& named = member(inputs, "kwargs");
  if (!args.is_array() || !named.is_object() || inputs.size() != 2)
    return std::optional<Json>(std::in_place, inputs);
  if (args.size() + named.size() == 1)
    return std::optional<Json>(std::in_place, args.empty() ? named.front() : args.front());
  if (args.empty()) return std::optional<Json>(std::in_place, named);
  return std::nullopt;
}

ImportedRun brooder_run(const Json& stored, const Redactor& redactor, size_t& unnamed) {
  if (!member(stored, "trajectory").is_array() || string_member(stored, "agent").empty()) {
    throw Error("this is not a brooder baseline: a run needs 'agent' and 'trajectory'");
  }
  std::vector<Json> events;
  for (const Json& step : stored["trajectory"]) {
    if (Json event = brooder_event(step, stored); !event.is_null()) events.push_back(std::move(event));
  }
  events.push_back({{"type", "output"}, {"value", member(stored, "output")}});
  const Json& meta = member(stored, "meta");
  if (member_or<bool>(meta, "crashed") || member_or<bool>(meta, "runaway")) {
    events.push_back({{"type", "error"}, {"message", "brooder recorded a run that crashed or ran away"}});
  }
  ImportedRun run = run_from_events(std::move(events), redactor);
  Usage& usage = run.outcome.trajectory.usage = usage_from_json(member(stored, "usage"));
  usage.latency_ms = optional_member<int64_t>(member(stored, "usage"), "duration_ms");

  const std::optional<Json> input = brooder_input(member(stored, "inputs"));
  run.outcome.input = input ? *input : member(stored, "inputs");
  redactor.redact_within(run.outcome.input);
  if (!input) ++unnamed;
  name_run(run, string_member(stored, "agent"), input ? "" : string_member(stored, "case_id"), redactor);
  return run;
}

}  // namespace

ConvertedSettings convert_brooder_settings(const ForeignProject& foreign) {
  SettingsConversion conversion(foreign.file);
  convert_brooder_judge(conversion, conversion.take("judge"));
  convert_brooder_normalize(conversion, conversion.take("normalize"));
  for (const char* key : {"metrics.otlp_endpoint", "budget.max_total_tokens", "budget.max_cost_usd",
                          "budget.max_tokens_increase", "budget.max_cost_increase", "budget.prices"}) {
    conversion.carry(key, key);
  }
  conversion.carry("budget.max_duration_ms", "budget.max_latency_ms");
  conversion.carry("budget.max_duration_increase", "budget.max_latency_increase");
  conversion.carry("redact.patterns", "redact");
  if (const project::Setting steps = conversion.take("trajectory.max_steps"); steps && steps.integer() > 0) {
    conversion.leave_out(steps, "trajectory.max_steps",
                         "use assert.trace.max_tool_calls and agent.timeout_seconds");
  }
  conversion.leave_out("trajectory.observations", "tool results explain a change, and are not one", false);
  conversion.leave_out("regression_threshold", "any regression fails; `gate: statistical` allows for noise",
                       0);
  conversion.leave_out("runs", "pass --runs N", 1);
  conversion.leave_out("max_variants", "every distinct behaviour is kept");
  conversion.leave_out("strict_new", "a case with no baseline always fails", true);
  conversion.leave_out("redact.enabled", "secrets are always removed", true);
  conversion.leave_out("redact.keys", "values are redacted by pattern, not by key: add one under `redact`");
  conversion.leave_out("redact.replacement", "the mark is fixed", std::string(redaction_mark));
  return std::move(conversion).finish();
}

std::vector<ImportedRun> read_brooder_baselines(const ForeignProject& foreign, const Redactor& redactor,
                                                std::vector<std::string>& notes) {
  std::vector<ImportedRun> runs;
  size_t unnamed = 0;
  for_each_baseline_file(foreign.root / ".brooder" / "baselines", [&](const Json& stored) {
    if (member_or<int64_t>(stored, "schema_version") > brooder_schema) {
      throw Error("this brooder baseline is newer than trodden reads", "Upgrade trodden.");
    }
    // In brooder's first schema, a file was one run.
    for (const Json& run : stored.contains("variants") ? stored["variants"] : Json::array({stored})) {
      runs.push_back(brooder_run(run, redactor, unnamed));
    }
  });
  if (unnamed > 0) {
    notes.push_back(fmt::format(
        "{} had several arguments whose names brooder did not store, so brooder's case ids were kept. Give "
        "them with @trodden.record(case=...), or record those cases again.",
        count_of(unnamed, "run")));
  }
  notes.emplace_back(
      "In the agent, use trodden's record, tool_call and instrument in place of brooder's, then: trodden run "
      "SCRIPT");
  return runs;
}

}  // namespace trodden::integrations
