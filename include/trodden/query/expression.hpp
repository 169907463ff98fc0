#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "trodden/support/json.hpp"

namespace trodden::query {

/// An expression in the language that Python and Jinja share, over JSON values. It can touch nothing
/// but its variables. Cheap to copy, and safe to share between threads.
class Expression {
 public:
  /// Throws Error on bad syntax, or on a function, method, filter or test that is not supported.
  explicit Expression(std::string_view text);

  const std::string& text() const;
  /// Throws Error if it uses a variable that `variables` lacks.
  void check_names(const Json& variables) const;
  /// Throws Error on anything undefined or of the wrong type, and on too much work.
  Json evaluate(const Json& variables) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace trodden::query
