#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "trodden/support/json.hpp"

namespace trodden::query {

/// A Jinja template with expressions, comments, `if`, `for`, `set` and `raw`. Cheap to copy, and safe
/// to share between threads. Its errors name `file` and the line.
class Template {
 public:
  /// Throws Error on bad syntax, and on anything that is not supported.
  Template(std::string_view text, std::string file);

  /// Throws Error on anything undefined or of the wrong type, and on too much work.
  std::string render(const Json& variables) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace trodden::query
