#include "trajectory/base64_runs.hpp"

#include <algorithm>

#include "trajectory/credential_names.hpp"
#include "trodden/support/base64.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden {
namespace {

constexpr size_t shortest_base64_run = 11;
constexpr size_t shortest_wrapped_line = 60;
constexpr size_t shortest_binary_data = 64;

bool is_base64_digit(char c) { return is_alphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_'; }

/// Also as JSON text spells it.
size_t length_of_line_break(std::string_view rest) {
  for (const std::string_view line_break : {"\n", "\r\n", "\\n", "\\r\\n"}) {
    if (rest.starts_with(line_break)) return line_break.size();
  }
  return 0;
}

size_t end_of_run(std::string_view text, size_t at) {
  while (true) {
    const size_t line = at;
    while (at < text.size() && is_base64_digit(text[at])) ++at;
    if (at - line < shortest_wrapped_line || (at - line) % 4 != 0) return at;
    const size_t next = at + length_of_line_break(text.substr(at));
    if (next == at || next == text.size() || !is_base64_digit(text[next])) return at;
    at = next;
  }
}

bool has_control_character(std::string_view bytes) {
  return has_any(bytes, [](char c) { return !is_wide(c) && c < ' ' && !is_space(c); });
}

}  // namespace

std::vector<TextSpan> find_base64_runs(std::string_view text) {
  std::vector<TextSpan> runs;
  for (size_t at = 0; at + shortest_base64_run <= text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (is_base64_digit(text[at])) {
      size_t end = end_of_run(text, at);
      const std::string_view run = text.substr(at, end - at);
      if (run.size() >= shortest_base64_run && has_any(run.substr(1), is_upper) && has_any(run, is_lower)) {
        const size_t padding = text.substr(end).starts_with("==")  ? 2
                               : text.substr(end).starts_with('=') ? 1
                                                                   : 0;
        runs.push_back({at, end += padding});
      }
      at = end - 1;
    }
  }
  return runs;
}

bool is_inside_base64_data(std::string_view text, TextSpan span) {
  const auto is_data = [](std::string_view side) {
    const auto punctuation = std::ranges::count_if(side, [](char c) { return !is_alphanumeric(c); });
    // A long path or name has a separator every few letters.
    return side.size() == shortest_binary_data && has_only(side, is_base64_digit) &&
           has_any(side, is_upper) && has_any(side, is_lower) && has_digit(side) && punctuation < 8 &&
           looks_generated(side);
  };
  if (span.begin == 0 || !is_base64_digit(text[span.begin - 1])) return false;
  const size_t before = std::min(span.begin, shortest_binary_data);
  return is_data(text.substr(span.begin - before, before)) ||
         is_data(text.substr(span.end, shortest_binary_data));
}

Base64Run::Base64Run(std::string_view written) {
  digits_.reserve(written.size());
  for (size_t at = 0; at < written.size(); ++at) {
    const char c = written[at];
    if (c == '\\') ++at;
    if (!is_base64_digit(c)) continue;
    is_url_safe_ = is_url_safe_ || c == '-' || c == '_';
    digits_ += c == '-' ? '+' : c == '_' ? '/' : c;
  }
  lacks_padding_ = digits_.size() % 4 != 0 && !written.ends_with('=');
}

std::optional<std::string> Base64Run::text() const {
  if (digits_.size() % 4 == 1) return std::nullopt;
  // The start of an image is enough to tell, and spares decoding the rest.
  if (digits_.size() > 64 && has_control_character(base64_decoded(digits_.substr(0, 64))))
    return std::nullopt;
  std::string bytes = base64_decoded(digits_ + std::string((4 - digits_.size() % 4) % 4, '='));
  if (has_control_character(bytes) || !is_valid_utf8(bytes)) return std::nullopt;
  return bytes;
}

std::string Base64Run::encoded_alike(std::string_view text) const {
  std::string encoded = base64_encoded(text);
  if (lacks_padding_) std::erase(encoded, '=');
  return is_url_safe_ ? replace_all(replace_all(encoded, "+", "-"), "/", "_") : encoded;
}

std::vector<std::string> base64_fragments(std::string_view bytes) {
  std::vector<std::string> fragments;
  for (size_t offset = 0; offset < 3; ++offset) {
    // A digit at either end also depends on the bytes beside these.
    const size_t first = (offset * 8 + 5) / 6;
    const size_t end = (offset + bytes.size()) * 8 / 6;
    fragments.push_back(base64_encoded(std::string(offset, '\0').append(bytes)).substr(first, end - first));
  }
  return fragments;
}

}  // namespace trodden
