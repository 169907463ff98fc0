#pragma once

// What a name or a value looks like. A look alone never makes a value volatile.

#include <string>
#include <string_view>
#include <vector>

#include "trodden/support/json.hpp"

namespace trodden::compare {

/// The words of `getHTTPStatus`, `get_http_status` or `get-http-status`, in lower case.
std::vector<std::string> words_of_name(std::string_view name);

/// `key` is the name of the argument or member that holds the value.
bool is_id_key(std::string_view key);
bool is_quantity_key(std::string_view key);

/// A string or whole number that identifies something, by its key or by its look. Never an amount.
bool is_id(std::string_view key, const Json& value);
/// Hexadecimal digits, which by chance may all be numerals. Beside a plain id, it is one too.
bool could_be_random_id(const Json& value);
/// An id, or anything else that says which thing a call is about: a path, an address, a name.
bool is_target(std::string_view key, const Json& value);

bool is_writing_sql(std::string_view text);
bool is_code(std::string_view key, std::string_view text);
bool is_prose(std::string_view key, std::string_view text);

/// The words and signs of a text that is one SQL statement, without its layout and letter case. Else none.
std::vector<std::string> sql_words(std::string_view text);

}  // namespace trodden::compare
