#pragma once

#include <map>
#include <string>
#include <string_view>

namespace trodden::fuzz {

/// Puts any bytes through a parser and what uses its result. Refusing them with Error is fine; any other
/// exception is a finding.
using Target = void (*)(std::string_view input);

/// By the name of its folder under corpus/.
const std::map<std::string, Target>& targets();

}  // namespace trodden::fuzz
