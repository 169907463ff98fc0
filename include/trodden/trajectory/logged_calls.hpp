#pragma once

#include <string_view>
#include <vector>

#include "trodden/trajectory/redactor.hpp"
#include "trodden/trajectory/trajectory.hpp"

// A log may quote a call that was also reported. One that is only in a log would go unjudged.
namespace trodden {

/// The `tool_call` events that a line of a log holds: among other text, inside another object, as escaped
/// JSON or as a Python dict. One that cannot be parsed, as in indented JSON, is a call with no name.
/// Arguments that the log does not give are null.
std::vector<Step> calls_in_log(std::string_view line, const Redactor& redactor);

/// The first of the `logged` calls that is none of the `read` ones, or null. A log and an event may each
/// leave out arguments that the other has.
const Step* first_unread_call(const std::vector<Step>& logged, const std::vector<Step>& read);

Error unread_call_error(const Step& logged);

}  // namespace trodden
