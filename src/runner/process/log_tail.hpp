#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "trodden/support/unicode.hpp"
#include "trodden/trajectory/redactor.hpp"

namespace trodden::runner {

/// The end of a log of any length.
class LogTail {
 public:
  void append(std::string_view text) {
    if (text.size() > kept) text.remove_prefix(text.size() - kept);
    if (raw_.size() > 2 * kept) raw_.erase(0, raw_.size() - kept);
    raw_ += text;
  }

  std::string text() const { return last_lines(raw_); }
  std::string text(const Redactor& redactor) const { return last_lines(redactor.redact(raw_)); }

 private:
  static constexpr size_t shown = size_t{8} << 10;
  /// More than is shown, so that a secret which the cut would split is still whole when it is looked for.
  static constexpr size_t kept = 4 * shown;

  static std::string last_lines(std::string_view text) {
    if (text.size() <= shown) return valid_utf8(text);
    text.remove_prefix(text.size() - shown);
    if (const size_t line_break = text.find('\n'); line_break < shown / 2) text.remove_prefix(line_break + 1);
    return "…" + valid_utf8(text);
  }

  std::string raw_;
};

}  // namespace trodden::runner
