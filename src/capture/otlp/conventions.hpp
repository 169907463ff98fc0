#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trodden/capture/spans.hpp"

// What a span means under the GenAI, OpenInference, OpenLLMetry and Vercel AI conventions.
namespace trodden::capture::conventions {

enum class Role { none, model, tool, agent, other };

struct RequestedCall {
  std::string id;
  std::string name;
  Json args;
};

struct Message {
  std::string role;
  std::string text;
  std::vector<RequestedCall> calls;
  std::vector<std::pair<std::string, Json>> results;  ///< By call id.
};

/// `none` for a span that no convention describes, such as an HTTP request.
Role role_of(const Span& span);
std::string agent_name(const Span& span);
Json tool_call_event(const Span& span);
Json llm_call_event(const Span& span);

std::vector<Message> input_messages(const Span& span);
std::vector<Message> output_messages(const Span& span);
/// What the work under this span was asked, and what it answered; null where it does not say.
Json input_of(const Span& span);
Json output_of(const Span& span);

}  // namespace trodden::capture::conventions
