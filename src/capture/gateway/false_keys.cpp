#include "capture/gateway/false_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"

namespace trodden::capture {
namespace {

/// Shaped like a key, so that it is redacted wherever the real one was.
constexpr const char* false_key = "sk-trodden-replay-000000000000000000000000";
/// A shorter value may be a placeholder that other variables share by chance.
constexpr size_t shortest_real_key = 20;

struct KeyVariables {
  std::string_view provider;
  std::string_view required;  ///< Some client does not start without each of these.
  std::string_view prefixes;  ///< A pattern for how the names of its other keys begin.
};

constexpr std::array<KeyVariables, 6> key_variables{{
    {"openai", "OPENAI_API_KEY", "OPENAI|CODEX"},
    {"azure", "AZURE_OPENAI_API_KEY AZURE_API_KEY", "AZURE_OPENAI|AZURE_AI|AZURE(?=_AD_TOKEN)"},
    {"anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC|CLAUDE"},
    {"gemini", "GOOGLE_API_KEY GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY",
     "GEMINI|GOOGLE_GEMINI|GOOGLE_GENAI|GOOGLE_AI|PALM"},
    {"vertex", "", "VERTEX|VERTEXAI|GOOGLE_VERTEX|ANTHROPIC_VERTEX|(?:GOOGLE|GEMINI)(?=_API_KEY)"},
    {"bedrock", "AWS_BEARER_TOKEN_BEDROCK", "BEDROCK|AWS_BEDROCK"},
}};

}  // namespace

Environment false_keys(std::string_view provider, const Environment& environment) {
  const KeyVariables& names = *std::ranges::find(key_variables, provider, &KeyVariables::provider);
  const Regex is_key(fmt::format(R"(^(?:{})_(?:\w+_)?(?:API)?(?:KEY|TOKEN)(?:_?\d+)?$)", names.prefixes));
  Environment replaced;
  for (const std::string_view name : split(names.required, ' ')) {
    if (!name.empty()) replaced.emplace(name, false_key);
  }
  std::set<std::string_view> real_keys;
  for (const auto& [name, value] : environment) {
    // A number is a setting, such as OPENAI_MAX_TOKEN.
    if (value.empty() || has_only(value, is_digit) || (!replaced.contains(name) && !is_key.found_in(name)))
      continue;
    replaced.emplace(name, false_key);
    if (value.size() >= shortest_real_key) real_keys.insert(value);
  }
  // The agent may have its own name for a key, such as LLM_KEY.
  for (const auto& [name, value] : environment) {
    if (real_keys.contains(value)) replaced.emplace(name, false_key);
  }
  return replaced;
}

}  // namespace trodden::capture
