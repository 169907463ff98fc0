#pragma once

// What looks like an id. Its look alone never lets a value vary: comparing and replay each ask for evidence.

#include <string_view>

#include "trodden/support/json.hpp"

namespace trodden::values {

/// `key` is the name of the argument or member that holds the value.
bool is_id_key(std::string_view key);
bool is_quantity_key(std::string_view key);
bool is_money_key(std::string_view key);

/// A string or whole number that identifies something, by its key or by its look. Never an amount.
bool is_id(std::string_view key, const Json& value);
/// Hexadecimal digits, which by chance may all be numerals. Beside a plain id, it is one too.
bool could_be_random_id(const Json& value);
/// An id, or anything else that says which thing a call is about: a path, an address, a name.
bool is_target(std::string_view key, const Json& value);

/// Whether the two differ in a part that looks random, as UUIDs and hashes do.
bool are_random(std::string_view was, std::string_view now);
/// Whether the two differ in their numbers, and not in a word such as "approved".
bool differ_as_serials(std::string_view was, std::string_view now);

/// `lead` is the text before a value, or a key and a colon. The label that ends it is "id", "token", "order
/// number" or the like.
bool is_called_id(std::string_view lead);
/// A label such as "role_id" picks one of a fixed set, so another value means something else.
bool is_called_category(std::string_view lead);
/// The label is a thing that is known by a number, such as "ticket".
bool follows_numbered_thing(std::string_view lead);
/// True of "Created ticket 48213" and "Opened TKT-7", but not of "minimum order 5000".
bool is_just_made(std::string_view lead, std::string_view word);

}  // namespace trodden::values
