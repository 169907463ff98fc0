#pragma once

#include <string_view>

#include "trodden/support/json.hpp"

namespace trodden {

/// What can be read of an object as a log prints it: JSON, a Python dict or Node's inspection, whole or cut
/// short. `Decimal('49')` is its literal. A value that is no literal, such as `[Object]`, is null.
Json logged_object(std::string_view text);

}  // namespace trodden
