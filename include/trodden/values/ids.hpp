#pragma once

// What looks like an id. Its look alone never lets a value vary: comparing and replay each ask for evidence.

#include <string_view>

#include "trodden/support/json.hpp"

namespace trodden::values {

/// `key` is the name of the argument or member that holds the value.
bool is_id_key(std::string_view key);
bool is_quantity_key(std::string_view key);

/// A string or whole number that identifies something, by its key or by its look. Never an amount.
bool is_id(std::string_view key, const Json& value);
/// Hexadecimal digits, which by chance may all be numerals. Beside a plain id, it is one too.
bool could_be_random_id(const Json& value);
/// An id, or anything else that says which thing a call is about: a path, an address, a name.
bool is_target(std::string_view key, const Json& value);

}  // namespace trodden::values
