#pragma once

// What a tool's result says about its call.

#include "trodden/support/json_leaves.hpp"
#include "trodden/trajectory/trajectory.hpp"

namespace trodden::values {

/// Null, white space, or a list or an object of nothing else.
bool is_blank(const Json& value);

/// The value, parsed where it is the JSON or Python text of an object, a list or a boolean. An MCP result
/// of one text block stands for that text.
LazyCopy structured(const Json& value);

/// Whether the agent's framework answered that there is no tool of that name.
bool names_no_tool(const Step& call);
/// A call has failed if it has an `error`, or a result that is plainly one, since model APIs carry failures
/// as ordinary results.
bool has_failed(const Step& call, Effect effect);
/// Whether a call that stands guard before another did not let it through: it failed, or it is a check that
/// says no as a failed write would.
bool says_no(const Step& call, Effect effect);
/// The error of a call that has failed.
Json failure_of(const Step& call);
/// A reported result with no data in it: null, `[]`, `{"hits": [], "total": 0}` or "No results found".
bool returned_nothing(const Step& call);

}  // namespace trodden::values
