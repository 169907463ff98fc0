#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trodden/trajectory/events.hpp"
#include "trodden/trajectory/redactor.hpp"
#include "trodden/trajectory/trajectory.hpp"

// A log may quote a call that was also reported. One that is only in a log would go unjudged.
namespace trodden {

/// The same handlers, which also tell `logged_call` of each `tool_call` that the log holds: among other text,
/// inside another object or a string, over several lines, or as Python or Node print it. One whose name
/// cannot be read has none. What the log does not spell out is null. An empty text for `log` ends the log.
EventReader::Handlers watching_for_calls(EventReader::Handlers handlers, const Redactor& redactor);

/// The first of the `logged` calls that the run does not account for, or null. A log may leave out arguments,
/// but may not add any, nor hold a call more often than it was read.
const Step* first_unread_call(const std::vector<Step>& logged, const Trajectory& run);

/// The tool that a model calls in order to hand off to `target`, in lower case.
std::string handoff_tool_name(std::string_view target);

Error unread_call_error(const Step& logged);

}  // namespace trodden
