#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/support/text.hpp"

namespace trodden {

/// A PCRE2 pattern over UTF-8; `$` matches only at the very end. Cheap to copy, and safe to share
/// between threads. A match that runs out of time or memory throws: it is never "no match".
class Regex {
 public:
  using Match = TextSpan;

  /// Throws Error on a bad pattern.
  explicit Regex(std::string pattern);

  const std::string& pattern() const;
  std::optional<Match> find(std::string_view text, size_t from = 0) const;
  bool found_in(std::string_view text) const { return find(text).has_value(); }
  /// Every match that is not empty, all under one deadline.
  std::vector<Match> find_all(std::string_view text) const;
  /// Replaces each of those matches with what `replacement` makes of it.
  std::string replace(std::string_view text,
                      const std::function<std::string(std::string_view)>& replacement) const;
  std::string replace(std::string_view text, std::string_view literal) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace trodden
