#pragma once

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
  /// In every string and key.
  void redact_within(Json& value) const;

 private:
  std::vector<std::string> secrets_;
  std::vector<Regex> patterns_;
};

}  // namespace trodden
