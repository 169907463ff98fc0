#include "store/file_names.hpp"

#include <algorithm>

#include "trodden/support/digest.hpp"
#include "trodden/support/text.hpp"

namespace trodden::store {
namespace {

constexpr size_t longest_plain_name = 100;
constexpr size_t longest_readable_part = 60;
constexpr size_t name_digest_digits = 12;

bool is_plain_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.';
}

/// Git on Windows refuses to check these out, whatever their extension.
bool is_device_name(std::string_view name) {
  const std::string_view base = name.substr(0, name.find('.'));
  const bool numbered = base.size() == 4 && base[3] >= '0' && base[3] <= '9';
  if (numbered) return base.starts_with("com") || base.starts_with("lpt");
  return base == "con" || base == "prn" || base == "aux" || base == "nul";
}

bool is_plain_name(std::string_view name) {
  if (name.empty() || name.size() > longest_plain_name) return false;
  if (name.front() == '.' || name.front() == '-' || name.back() == '.') return false;
  // A suite's folder shares its parent with the list of promoted cases.
  if (name == "cases.jsonl" || is_device_name(name)) return false;
  return std::all_of(name.begin(), name.end(), is_plain_character) &&
         is_baseline_file(std::string(name).append(baseline_extension));
}

std::string readable_part(std::string_view name) {
  std::string part;
  for (const char c : name) {
    if (part.size() == longest_readable_part) break;
    const bool kept = (is_plain_character(c) || (c >= 'A' && c <= 'Z')) && c != '.' && c != '-';
    if (kept) {
      part += c;
    } else if (!part.empty() && part.back() != '-') {
      part += '-';
    }
  }
  if (part.ends_with('-')) part.pop_back();
  return part.empty() ? "_" : part;
}

}  // namespace

std::string file_stem(std::string_view name) {
  if (is_plain_name(name)) return std::string(name);
  return readable_part(name) + "~" + digest(name, name_digest_digits);
}

std::optional<std::string> name_from_stem(std::string_view stem) {
  const std::string_view name = stem.substr(0, stem.find('~'));
  if (file_stem(name) != stem) return std::nullopt;
  return std::string(name);
}

bool is_baseline_file(std::string_view file_name) {
  return file_name.ends_with(baseline_extension) && !file_name.starts_with('.') &&
         !file_name.ends_with(results_extension) && !file_name.ends_with(recording_extension);
}

}  // namespace trodden::store
