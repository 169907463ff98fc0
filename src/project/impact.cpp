#include "trodden/project/impact.hpp"

#include "trodden/project/yaml.hpp"

namespace trodden::project {
namespace {

ImpactMapping read_impact_mapping(const Setting& entry) {
  entry.allow_keys({"files", "suites", "tests"});
  if (entry["suites"] && entry["tests"]) throw entry["tests"].error("'tests' is another name for 'suites'");
  const Setting suites = entry["tests"] ? entry["tests"] : entry.required("suites");
  for (const Setting& glob : entry.required("files").items()) {
    const std::string text = glob.text();
    if (text.find('}', text.find(',', text.find('{'))) == text.npos) continue;
    throw glob.error("a glob cannot have alternatives in braces", "List a glob for each.");
  }
  return {entry.location(), entry.required("files").texts(), suites.texts()};
}

void read_impact_block(const Setting& block, ImpactRules& rules) {
  block.allow_keys({"mappings", "unmapped"});
  for (const Setting& entry : block["mappings"].items()) rules.mappings.push_back(read_impact_mapping(entry));
  if (const Setting unmapped = block["unmapped"]) {
    rules.unmapped = unmapped.choice<ImpactRules::Unmapped>({"all", "smoke", "none"});
  }
}

}  // namespace

fs::path default_impact_file(const fs::path& folder) { return folder / "agentguard-impact.yml"; }

ImpactRules read_impact(const Setting& block, const fs::path& folder) {
  const bool names_file = block.json().is_string();
  const fs::path file = names_file ? block.file_in(folder) : default_impact_file(folder);
  ImpactRules rules;
  if (names_file || (!block["mappings"] && fs::exists(file))) {
    // Such a file is in AgentGuard's format, and keeps the meaning that it has there.
    rules.file = file;
    rules.loose_globs = true;
    rules.unmapped = ImpactRules::Unmapped::smoke;
    read_impact_block(read_yaml(file), rules);
  }
  if (!names_file) read_impact_block(block, rules);
  return rules;
}

}  // namespace trodden::project
