#pragma once

#include <optional>
#include <string_view>

#include "trodden/support/json.hpp"

namespace trodden {

/// The object or list that the whole text spells, as JSON or as Python prints it. Frameworks hand tool
/// results on in both forms.
std::optional<Json> embedded_json(std::string_view text);

}  // namespace trodden
