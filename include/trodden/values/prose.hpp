#pragma once

// Telling prose from code. `key` is the name of the argument or member that holds the text.

#include <string>
#include <string_view>
#include <vector>

namespace trodden::values {

bool is_writing_sql(std::string_view text);
bool is_code(std::string_view key, std::string_view text);
bool is_prose(std::string_view key, std::string_view text);
/// Whether the key names a message or a remark, such as `body` or `reason`.
bool is_prose_key(std::string_view key);
/// Prose that an agent words as it likes: not code, data, a name or an address.
bool is_composed(std::string_view key, std::string_view text);
/// Whether the text is the path of a file of code or data, whose content is then no prose.
bool names_source_file(std::string_view key, std::string_view text);

/// The words and signs of a text that is one SQL statement, without its layout and letter case. Else none.
std::vector<std::string> sql_words(std::string_view text);

}  // namespace trodden::values
