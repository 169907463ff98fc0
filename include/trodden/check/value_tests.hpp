#pragma once

#include <optional>
#include <string>

#include "trodden/project/checks.hpp"

// The tests of a value that assertions and mocks share.
namespace trodden::check {

/// Equal as JSON, whatever the Unicode normal form.
bool equal_values(const Json& left, const Json& right);
/// Whether each member of `wanted` is among the arguments.
bool has_arguments(const Json& arguments, const Json& wanted);
/// The values that the test's path selects, where they do not pass it.
std::optional<Json> values_failing(const project::ValueTest& test, const Json& root);
/// Short JSON text, for a message.
std::string brief_text(const Json& value);

}  // namespace trodden::check
