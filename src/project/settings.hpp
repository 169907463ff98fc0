#pragma once

#include <string>
#include <vector>

#include "trodden/project/project.hpp"
#include "trodden/project/yaml.hpp"

// Readers of each part of a configuration. Those that take a struct change only what is written, so
// a suite is read over its project, and a case over its suite. Paths are relative to `folder`.
namespace trodden::project {

Setting::KeyNames operator+(Setting::KeyNames left, const Setting::KeyNames& right);
/// The nearest valid name, and all of them.
std::string suggestion(std::string_view typed, const Setting::KeyNames& valid);
/// An absolute path with no trailing slash.
fs::path path_in(const fs::path& folder, const Setting& path);

/// A list as it is, and a string under `sh -c`.
std::vector<std::string> read_command(const Setting& command);
std::vector<std::string> read_captures(const Setting& names);
std::vector<std::string> captures_of_flag(const std::vector<std::string>& values);
void read_agent(const Setting& block, const fs::path& folder, Agent& agent, Case& defaults);
void read_workspace(const Setting& workspace, const fs::path& folder, Agent& agent, Case& tested);

Regex read_regex(const Setting& pattern);
void read_model(const Setting& block, ModelSettings& model);
/// `tools`, `normalize` and `judge`.
void read_rules(const Setting& file, Rules& rules);

std::vector<ValueTest> read_value_tests(const Setting& tests);
/// Adds a bound in place of the same one inherited.
void limit_calls(std::vector<CallCount>& counts, CallCount limit);
void read_trace_assertions(const Setting& block, TraceAssertions& trace);
void read_assertions(const Setting& block, Checks& checks);
void read_budget(const Setting& block, Checks& checks, const Setting::KeyNames& other_keys = {});
void read_rubric_judge(const Setting& block, Checks& checks);
void read_mocks(const Setting& block, Json& mocks);

void read_prices(const Setting& models, Prices& prices);
Prices read_price_file(const fs::path& file);
ImpactRules read_impact(const Setting& block, const fs::path& folder);

/// The severities that make a case blocking.
using FailOn = std::vector<std::string>;
FailOn read_fail_on(const Setting& severities);
Setting::KeyNames suite_keys();
/// What a project or suite file says of all its cases. `defaults.suite` is left as it was.
void read_suite_settings(const Setting& file, const FailOn& fail_on, Suite& suite, Case& defaults);
Case read_case(const Setting& entry, const fs::path& folder, const FailOn& fail_on, const Case& defaults,
               const Setting::KeyNames& other_keys = {});

}  // namespace trodden::project
