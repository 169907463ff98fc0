#pragma once

#include <string>
#include <vector>

#include "query/fuel.hpp"
#include "query/schema/index.hpp"

namespace trodden::query::schema {

/// How the value breaks the keywords that look at it alone and apply no other schema.
std::vector<std::string> broken_assertions(const Index& index, const Subschema& subschema, const Json& value,
                                           Fuel& fuel);

}  // namespace trodden::query::schema
