#include "integrations/import/agentguard.hpp"

#include <fmt/format.h>

#include "integrations/import/conversion.hpp"
#include "integrations/import/records.hpp"

namespace trodden::integrations {
namespace {

/// The same steps as the Python package's worker reports for an AgentResult, so that the two compare equal.
Json agentguard_event(const Json& traced) {
  const std::string type = string_member(traced, "type");
  const std::string name = string_member(traced, "name");
  const Json& input = member(traced, "input");
  const Json& output = member(traced, "output");
  if (type == "model_call")
    return {{"type", "llm_call"}, {"model", name}, {"input", input}, {"output", output}};
  if (type == "routing_decision") return {{"type", "route"}, {"to", name}};
  if (type != "tool_call" && type != "tool_result") {
    return {{"type", "reasoning"}, {"text", fmt::format("{}: {}", type, name)}};
  }
  Json event = {{"type", type}, {"name", name}, {"args", input}};
  if (!output.is_null()) event["result"] = output;
  return event;
}

ImportedRun agentguard_run(const Json& stored, const Redactor& redactor) {
  const std::string suite = string_member(stored, "suite");
  const std::string id = string_member(stored, "test_id");
  if (suite.empty() || id.empty() || !member(stored, "trace").is_array()) {
    throw Error("this is not an AgentGuard baseline: it needs 'suite', 'test_id' and 'trace'");
  }
  std::vector<Json> events;
  for (const Json& traced : stored["trace"]) events.push_back(agentguard_event(traced));
  // AgentGuard writes 0 for a figure that it does not know.
  Json usage = Json::object();
  for (const auto& [figure, value] : member_or<Json::object_t>(stored, "usage")) {
    if (!value.is_null() && !same_json(value, 0)) usage[figure] = value;
  }
  const auto latency = optional_member<int64_t>(usage, "latency_ms");
  if (!usage.empty()) events.emplace_back(std::move(usage))["type"] = "llm_call";
  events.push_back({{"type", "output"}, {"value", member(stored, "output")}});
  ImportedRun run = run_from_events(std::move(events), redactor);
  run.outcome.trajectory.usage.latency_ms = latency;
  name_run(run, suite, id, redactor);
  return run;
}

}  // namespace

ConvertedSettings convert_agentguard_settings(const ForeignProject& foreign) {
  SettingsConversion conversion(foreign.file);
  // AgentGuard's defaults come first, where trodden's differ.
  conversion.set("agent.timeout_seconds", 30);
  conversion.set("fail_on", {"critical", "high"});
  conversion.set("llm_judge", {{"provider", "fake"}, {"threshold", 0.8}});
  conversion.set("snapshot", false);

  conversion.set("agent.entrypoint", conversion.take("agent.entrypoint").text());
  conversion.set("suites", Json::array({conversion.take("paths.tests").text_or("agentguard-tests")}));
  conversion.set("reports", conversion.take("paths.reports").text_or(".agentguard/reports"));
  for (const char* key :
       {"agent.timeout_seconds", "llm_judge.provider", "llm_judge.model", "llm_judge.threshold"}) {
    conversion.carry(key, key);
  }
  conversion.carry("ci.fail_on", "fail_on");
  conversion.carry("budgets", "assert.budgets");
  if (const project::Setting required = conversion.take("mocks.require_registered");
      required && required.flag()) {
    conversion.set("mock_mode", "required");
  }
  const std::string impact = conversion.take("impact.dependency_map").text_or("agentguard-impact.yml");
  if (fs::exists(foreign.root / impact)) conversion.set("impact", impact);

  conversion.take("version");
  conversion.take("paths.baselines");
  conversion.leave_out("project.name", "a project has no name");
  conversion.leave_out("ci.changed_only_default", "pass --changed-only", false);
  conversion.leave_out("impact.enabled", "mappings apply with --changed-only", false);
  conversion.leave_out("llm_judge.enabled", "each case's assert.llm_judge decides", false);
  return std::move(conversion).finish();
}

std::vector<ImportedRun> read_agentguard_baselines(const ForeignProject& foreign, const Redactor& redactor) {
  const project::Setting folder = project::read_yaml(foreign.file)["paths"]["baselines"];
  std::vector<ImportedRun> runs;
  for_each_baseline_file(foreign.root / folder.text_or(".agentguard/baselines"),
                         [&](const Json& stored) { runs.push_back(agentguard_run(stored, redactor)); });
  return runs;
}

}  // namespace trodden::integrations
