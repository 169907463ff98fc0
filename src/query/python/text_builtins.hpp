#pragma once

#include "query/python/builtins.hpp"

namespace trodden::query::python {

/// The functions, methods and filters that work on strings.
std::vector<Builtin> text_builtins();

}  // namespace trodden::query::python
