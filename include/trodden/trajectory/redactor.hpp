#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/support/environment.hpp"
#include "trodden/support/json.hpp"
#include "trodden/support/regex.hpp"

namespace trodden {

constexpr std::string_view redaction_mark = "[REDACTED]";

/// Removes well-known key shapes, the values of secret-named variables, and what `patterns` match.
/// Safe to share between threads.
class Redactor {
 public:
  Redactor(const std::vector<Environment>& environments, std::vector<Regex> patterns);

  std::string redact(std::string_view text) const;
  /// In every string, key and long whole number.
  void redact_within(Json& value) const;

  /// A copy that also writes `folder`, whose name differs from run to run, as ".".
  Redactor relative_to(std::string folder) const;

 private:
  /// Absent where there is nothing to remove, which is nearly always.
  std::optional<std::string> cleaned(std::string_view text) const;
  void redact_keys(Json& object) const;

  std::string folder_;
  std::vector<std::string> secrets_;
  std::vector<Regex> patterns_;
};

}  // namespace trodden
