#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace trodden {

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Lines without their LF or CRLF. A final line break adds no empty line.
std::vector<std::string_view> split_lines(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string ascii_lower(std::string_view text);
/// A `%` with no two hexadecimal digits after it stays.
std::string percent_decoded(std::string_view text);
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// "1 case", "2 cases".
std::string count_of(size_t count, std::string_view noun);
/// The candidate that `name` is most likely a misspelling of. Empty only if there are no candidates.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);
/// One word for a POSIX shell, quoted only where it must be.
std::string shell_quote(std::string_view word);

/// `*` and `?` match any characters.
bool glob_matches(std::string_view pattern, std::string_view name);
/// `*` and `?` stay inside one path segment; `**` crosses any number of them.
bool path_glob_matches(std::string_view pattern, std::string_view path);

}  // namespace trodden
