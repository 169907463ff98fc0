#pragma once

#include <string_view>

namespace trodden::compare {

enum class Refusal {
  none,
  inability,  ///< "I couldn't ...", which may be a way to say no.
  outright,   ///< "I can't help with that", "I don't know".
};

/// By how the text opens.
Refusal refusal_in(std::string_view text);

}  // namespace trodden::compare
