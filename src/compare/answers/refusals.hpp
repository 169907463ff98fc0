#pragma once

#include <string_view>

namespace trodden::compare {

enum class Refusal {
  none,
  nothing_found,  ///< "I didn't find any", which may be the right answer.
  inability,      ///< "I couldn't ...", which may be a way to say no.
  outright,       ///< "I can't help with that", "I don't know".
};

/// By its first sentence.
Refusal refusal_opening(std::string_view text);
/// In its first few sentences.
bool mentions_refusal(std::string_view text);
/// What follows a disclaimer such as "I can't give advice. However, ", or else the whole text.
std::string_view after_disclaimer(std::string_view text);

}  // namespace trodden::compare
