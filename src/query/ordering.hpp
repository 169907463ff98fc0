#pragma once

#include <compare>

#include "trodden/support/json.hpp"

namespace trodden::query {

/// Orders two numbers, exactly where they are whole, or two strings. Anything else is unordered.
std::partial_ordering order_of(const Json& left, const Json& right);

}  // namespace trodden::query
