#pragma once

#include <string_view>

namespace trodden::compare {

enum class NamedAs { unknown, write, read, check, computation };

/// What a tool's name says that it does, in any spelling.
NamedAs named_as(std::string_view tool);
bool is_shell_or_editor(std::string_view tool);

}  // namespace trodden::compare
