#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/support/text.hpp"

namespace trodden {

/// Where the text may be base64, in either alphabet, and with the line breaks of MIME or PEM.
std::vector<TextSpan> find_base64_runs(std::string_view text);

/// Whether the span is in the middle of something like an image, an embedding or a signature, whose digits
/// look like a key now and then.
bool is_inside_base64_data(std::string_view text, TextSpan span);

/// A run of base64 digits.
class Base64Run {
 public:
  explicit Base64Run(std::string_view written);

  /// Absent where it does not decode to text.
  std::optional<std::string> text() const;
  /// Other text, encoded with this run's alphabet and padding.
  std::string encoded_alike(std::string_view text) const;
  /// Whether it has one of `base64_fragments()`, even where it cannot be decoded.
  bool holds(std::string_view fragment) const { return contains(digits_, fragment); }

 private:
  std::string digits_;  ///< In the standard alphabet, with no line break and no padding.
  bool is_url_safe_ = false;
  bool lacks_padding_ = false;
};

/// The digits that stand for `bytes` at each of the three offsets that they may have in longer data.
std::vector<std::string> base64_fragments(std::string_view bytes);

}  // namespace trodden
