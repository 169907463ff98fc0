#include "trodden/support/environment.hpp"

#include <chrono>
#include <cstdlib>
#include <string_view>

#include "trodden/support/text.hpp"

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header

namespace trodden {

Environment current_environment() {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != text.npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string first_value(const Environment& environment, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const auto found = name == nullptr ? environment.end() : environment.find(name);
    if (found != environment.end() && !trim(found->second).empty()) return std::string(trim(found->second));
  }
  return "";
}

int64_t now_ms() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

}  // namespace trodden
