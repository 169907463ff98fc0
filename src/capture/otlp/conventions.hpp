#pragma once

#include <string>

#include "capture/otlp/messages.hpp"

// What a span means under the GenAI, OpenInference, OpenLLMetry and Vercel AI conventions.
namespace trodden::capture::conventions {

enum class Role { none, model, tool, agent, other };

/// `none` for a span that no convention describes, such as an HTTP request.
Role role_of(const Span& span);
std::string agent_name(const Span& span);
/// Its `args` are null where the span does not have them.
Json tool_call_event(const Span& span);
Json llm_call_event(const Span& span);
/// Whether a model's span says that its reply ended in tool calls.
bool asks_for_tools(const Span& span);

/// What the work under this span was asked, and what it answered; null where it does not say.
Json input_of(const Span& span);
Json output_of(const Span& span);

}  // namespace trodden::capture::conventions
