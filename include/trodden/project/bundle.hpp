#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trodden/project/project.hpp"
#include "trodden/project/yaml.hpp"
#include "trodden/query/expression.hpp"
#include "trodden/query/json_schema.hpp"
#include "trodden/query/template.hpp"

namespace trodden::project {

struct MetricBound {
  std::string metric;
  std::string comparator;
  double value = 0;
};

/// A prompt, the model to send it to, and what the answers must be like.
struct Bundle {
  explicit Bundle(query::Template prompt_template) : prompt(std::move(prompt_template)) {}

  query::Template prompt;
  std::optional<query::JsonSchema> schema;
  std::vector<query::Expression> invariants;
  std::vector<MetricBound> thresholds;
  ModelSettings model;
  double timeout_seconds = 30;
  int retries = 2;
  bool parallel = true;
  mutable std::mutex turn;  ///< Held during each model call, unless `parallel` is set.
};

bool is_bundle(const Setting& document);
/// Sets the name, bundle and sources of `suite`, whose file is the document's. Returns a copy of
/// `defaults` for each row of the dataset, with all set but its suite. Every prompt is known to render.
std::vector<Case> load_bundle(const Setting& document, const std::optional<std::string>& provider,
                              const Case& defaults, Suite& suite);

/// What the invariants of a bundle's case can name.
Json invariant_variables(const Case& tested, const std::string& answer);

/// The name and content of each file of a new bundle.
std::vector<std::pair<std::string, std::string>> bundle_starter_files(const std::string& name);

}  // namespace trodden::project
