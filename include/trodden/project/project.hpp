#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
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
  fs::path folder;
  double timeout_seconds = 300;
  AnswerSource answer = AnswerSource::automatic;
  Environment env;
  std::vector<std::string> capture;  ///< Provider names, and "otel".
  std::vector<std::string> workspace_ignore;
};

struct Suite {
  std::string name;
  fs::path file;
  Agent agent;
  Rules rules;
  std::shared_ptr<const Bundle> bundle;  ///< Set where the binary calls the model in place of an agent.
};

enum class MockMode { optional, required, recorded };

/// With all that it inherits from its suite and project resolved.
struct Case {
  CaseKey key;
  Location location;
  std::shared_ptr<const Suite> suite;
  Json input;
  std::vector<std::string> tags;
  Json turns;     ///< An array, or null.
  Json mocks;     ///< An object by tool name, or null.
  Json context;   ///< Passed on to the agent, or null.
  Json metadata;  ///< Likewise.
  MockMode mock_mode = MockMode::optional;
  fs::path workspace;  ///< Empty for none.
  std::shared_ptr<const Checks> checks;
  bool snapshot = true;
  bool blocking = true;
};

enum class Gate { plain, statistical };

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

  std::vector<std::shared_ptr<const Suite>> suites;
  std::vector<Case> cases;  ///< In the order written. None makes the agent a script.
  Case defaults;            ///< What a case that is not declared starts from; its suite is the file's own.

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

}  // namespace trodden::project
