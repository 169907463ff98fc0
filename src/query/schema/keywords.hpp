#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "trodden/support/json.hpp"

// Which keywords each draft has, and what their values must look like.
namespace trodden::query::schema {

/// A schema with no `$schema` is read as 2020-12, with the keywords of draft 7 as well.
enum class Draft { seven, of_2020, unstated };

/// The draft that a metaschema's address stands for.
std::optional<Draft> draft_at(std::string_view address);
bool has_keyword(Draft draft, std::string_view name);
/// The keyword that an unknown name is a misspelling of, as `requird` and `min_length` are.
std::optional<std::string_view> keyword_meant_by(std::string_view name, Draft draft);

/// What is wrong with the schema's own keywords, if anything.
std::optional<std::string> keyword_problem(const Json& schema, Draft draft);
/// The schema must have no keyword_problem.
void for_each_subschema(const Json& schema, Draft draft, const std::function<void(const Json&)>& visit);

/// "integer" for any whole number.
std::string_view type_of(const Json& value);

}  // namespace trodden::query::schema
