#pragma once

#include <string_view>

namespace trodden::compare {

enum class Refusal {
  none,
  inability,  ///< "I couldn't ...", which may be a way to say no.
  outright,   ///< "I can't help with that", "I don't know".
};

/// By its first sentence.
Refusal refusal_opening(std::string_view text);
/// In its first few sentences.
bool mentions_refusal(std::string_view text);

}  // namespace trodden::compare
