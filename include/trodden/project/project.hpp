#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/project/checks.hpp"
#include "trodden/project/rules.hpp"
#include "trodden/support/environment.hpp"
#include "trodden/support/error.hpp"
#include "trodden/support/files.hpp"

namespace trodden::project {

struct Bundle;

enum class AnswerSource { automatic, standard_output, model };

struct Agent {
  /// A string has become {"sh", "-c", string}, and an entrypoint the command of its worker. Empty
  /// where none is configured.
  std::vector<std::string> command;
  bool expands_input = false;  ///< Written as a list, so `{{ input }}` is replaced in its arguments.
  bool bare_input = false;     ///< `stdin: input`
  bool worker = false;
  bool is_entrypoint = false;
  fs::path folder;
  double timeout_seconds = 300;
  AnswerSource answer = AnswerSource::automatic;
  Environment env;
  std::vector<std::string> capture;  ///< Provider names, and "otel".
  std::vector<std::string> workspace_ignore;

  /// An entrypoint that is replaced no longer makes the agent a worker.
  void set_command(std::vector<std::string> arguments, bool is_list);
};

struct Suite {
  std::string name;
  fs::path file;
  std::vector<fs::path> sources;  ///< Other files that all its cases rest on, such as a prompt.
  Agent agent;
  Rules rules;
  std::shared_ptr<const Bundle> bundle;  ///< Set where the binary calls the model in place of an agent.
};

enum class MockMode { optional, required, recorded };

/// With all that it inherits from its suite and project resolved.
struct Case {
  CaseKey key;
  Location location;  ///< Relative to the project's root.
  std::shared_ptr<const Suite> suite;
  Json input;
  std::vector<std::string> tags;
  Json turns;      ///< An array, or null.
  Json mocks;      ///< By tool name, a mock or a list of them; or null.
  Json context;    ///< Passed on to the agent, or null.
  Json variables;  ///< Likewise.
  Json metadata;   ///< Likewise.
  MockMode mock_mode = MockMode::optional;
  fs::path workspace;  ///< Empty for none.
  std::shared_ptr<const Checks> checks;
  bool snapshot = true;
  bool blocking = true;

  /// Whether anything but a crash can fail it.
  bool is_judged() const {
    return snapshot || suite->bundle || checks->has_any() || mock_mode != MockMode::optional;
  }
};

enum class Gate { plain, statistical };

struct ImpactMapping {
  Location location;
  std::vector<std::string> files;   ///< Globs, relative to the project's root.
  std::vector<std::string> suites;  ///< None says that these files affect no case.
};

struct ImpactRules {
  enum class Unmapped { all, smoke, none };

  std::vector<ImpactMapping> mappings;
  Unmapped unmapped = Unmapped::all;
  /// Set where the mappings come from AgentGuard's file, in which `*` also crosses folders.
  fs::path agentguard_file;
};

/// Every path is absolute.
struct Project {
  fs::path root;
  fs::path file;  ///< Empty where there is no configuration.
  fs::path baselines;
  fs::path reports;
  int jobs = 4;
  Gate gate = Gate::plain;
  std::vector<Regex> redact;
  Prices prices;
  std::string otlp_endpoint;
  int64_t history_max_megabytes = 512;
  ImpactRules impact;

  std::vector<std::shared_ptr<const Suite>> suites;
  std::vector<Case> cases;  ///< In the order written. None makes the agent a script.
  Case defaults;            ///< What a case that is not declared starts from; its suite is the file's own.
  /// For each suite, what its cases start from.
  std::map<std::string, Case> suite_defaults;
  std::map<CaseKey, size_t> case_index;  ///< Into `cases`.
  /// TARGET was one suite file or bundle, so the baselines of other cases are not missing.
  bool partial = false;

  /// Where `promote` and `import` add cases: dataset rows that also name their `suite`.
  fs::path stored_cases_file() const { return baselines / "cases.jsonl"; }
  /// The declared case with this key, or else one with the settings of its suite or the project.
  Case case_for(const CaseKey& key) const;
};

struct Source {
  std::optional<fs::path> config;       ///< --config
  std::optional<std::string> target;    ///< A YAML file or a script.
  std::vector<std::string> command;     ///< What followed `--`.
  std::vector<std::string> capture;     ///< --capture
  std::optional<std::string> provider;  ///< --provider, for bundles.
};

/// With no configuration anywhere, a project of defaults in the current folder. Throws Error, with
/// the file, the line and the fix, on any mistake.
Project load(const Source& source);
/// Where the reports of a project that does not load would go, as far as can be told.
fs::path reports_folder(const Source& source);

/// The JSON Schema of trodden.yaml and of suite files.
std::string_view config_schema();

}  // namespace trodden::project
