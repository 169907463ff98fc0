#pragma once

// What the text before a value calls it. `lead` is that text, or a key and a colon.

#include <string_view>

namespace trodden::values {

/// The label is "id", "token", "order number" or the like.
bool is_called_id(std::string_view lead);
/// A label such as "role_id" picks one of a fixed set, so another value means something else.
bool is_called_category(std::string_view lead);
/// The label is a thing that is known by a number, such as "ticket".
bool follows_numbered_thing(std::string_view lead);
/// True of "Created ticket 48213" and "Opened TKT-7", but not of "minimum order 5000".
bool is_just_made(std::string_view lead, std::string_view word);

}  // namespace trodden::values
