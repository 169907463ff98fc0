#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trodden/support/json.hpp"

namespace trodden::query {

struct SchemaViolation {
  std::string path;  ///< In the instance, as path_text gives it.
  std::string message;
};

/// A draft 7 or 2020-12 schema. Cheap to copy, and safe to share between threads.
class JsonSchema {
 public:
  /// Throws Error on a schema that is malformed, refers to a remote one, or needs something unsupported.
  explicit JsonSchema(Json schema);

  const Json& source() const;
  /// Empty if the instance is valid.
  std::vector<SchemaViolation> validate(const Json& instance) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace trodden::query
