#include "capture/otlp/conventions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "trodden/providers/transcript.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/text.hpp"

namespace trodden::capture::conventions {
namespace {

using Keys = std::initializer_list<std::string_view>;

const Json& first_of(const Json& object, Keys keys) {
  const auto* found =
      std::find_if(keys.begin(), keys.end(), [&](auto key) { return !member(object, key).is_null(); });
  return member(object, found == keys.end() ? *keys.begin() : *found);
}

// Attributes seldom hold structures, so objects and lists come as text.
using providers::structured;

/// The items of a list that was flattened into `prefix.0.key`, `prefix.1.key` and so on.
std::vector<Json> flattened_list(const Json& attributes, std::string_view prefix) {
  std::vector<Json> items;
  if (!attributes.is_object()) return items;
  const auto& members = attributes.get_ref<const Json::object_t&>();
  while (true) {
    const std::string start = fmt::format("{}.{}.", prefix, items.size());
    Json item;
    for (auto at = members.lower_bound(start); at != members.end() && at->first.starts_with(start); ++at) {
      item[at->first.substr(start.size())] = at->second;
    }
    if (item.is_null()) return items;
    items.push_back(std::move(item));
  }
}

RequestedCall requested_call(const Json& call) {
  return {as_text(first_of(call, {"id", "toolCallId", "tool_call.id"})),
          as_text(first_of(call, {"name", "toolName", "tool_call.function.name"})),
          first_of(call, {"arguments", "input", "args", "tool_call.function.arguments"})};
}

void add_part(const Json& part, Message& message) {
  const std::string type = string_member(part, "type");
  if (part.is_string()) {
    message.text += as_text(part);
  } else if (type == "text") {
    message.text += as_text(first_of(part, {"content", "text"}));
  } else if (type == "tool_call" || type == "tool-call") {
    message.calls.push_back(requested_call(part));
  } else if (type == "tool_call_response" || type == "tool-result") {
    message.results.emplace_back(as_text(first_of(part, {"id", "toolCallId"})),
                                 structured(first_of(part, {"response", "result", "output"})));
  }
}

/// Reads a list of messages, as GenAI's {role, parts} or Vercel AI's {role, content}.
std::vector<Message> listed_messages(const Json& attribute) {
  std::vector<Message> messages;
  for (const Json& item : structured(attribute)) {
    Message& message = messages.emplace_back(Message{string_member(item, "role")});
    for (const Json& part : first_of(item, {"parts", "content"})) add_part(part, message);
  }
  return messages;
}

/// Reads messages that are spread over attributes, as OpenInference and OpenLLMetry write them.
std::vector<Message> flattened_messages(const Json& attributes, std::string_view prefix) {
  std::vector<Message> messages;
  for (const Json& item : flattened_list(attributes, prefix)) {
    Message& message =
        messages.emplace_back(Message{as_text(first_of(item, {"message.role", "role"})),
                                      as_text(first_of(item, {"message.content", "content"}))});
    if (message.text.empty()) {
      for (const Json& part : flattened_list(item, "message.contents")) {
        message.text += string_member(part, "message_content.text");
      }
    }
    for (const std::string_view calls : {"message.tool_calls", "tool_calls"}) {
      for (const Json& call : flattened_list(item, calls)) message.calls.push_back(requested_call(call));
    }
    if (const Json& id = first_of(item, {"message.tool_call_id", "tool_call_id"}); !id.is_null()) {
      message.results.emplace_back(as_text(id), structured(std::exchange(message.text, "")));
    }
  }
  return messages;
}

Json last_text(const std::vector<Message>& messages, std::string_view role) {
  const auto found = std::find_if(messages.rbegin(), messages.rend(), [role](const Message& message) {
    return message.role == role && !message.text.empty();
  });
  return found == messages.rend() ? Json() : Json(found->text);
}

Json event_for(const Span& span, std::string_view type) {
  Json event;
  event["type"] = type;
  if (span.error) event["error"] = *span.error;
  if (span.end_ns >= span.start_ns) event["latency_ms"] = (span.end_ns - span.start_ns) / 1'000'000;
  return event;
}

void copy_figure(Json& event, const char* field, const Span& span, Keys keys) {
  const std::optional<double> figure = as_number(first_of(span.attributes, keys));
  if (figure && *figure >= 0) event[field] = *figure;
}

bool is_retriever(const Span& span) {
  return string_member(span.attributes, "openinference.span.kind") == "RETRIEVER" ||
         string_member(span.attributes, "gen_ai.operation.name") == "retrieval";
}

}  // namespace

Role role_of(const Span& span) {
  const Json& attributes = span.attributes;
  const std::string operation = string_member(attributes, "gen_ai.operation.name");
  const std::string kind =
      ascii_lower(as_text(first_of(attributes, {"openinference.span.kind", "traceloop.span.kind"})));
  const std::string vercel = string_member(attributes, "ai.operationId");
  if (operation == "execute_tool" || kind == "tool" || vercel == "ai.toolCall" || is_retriever(span))
    return Role::tool;
  if (operation == "invoke_agent" || kind == "agent") return Role::agent;
  if (is_one_of(operation, {"chat", "text_completion", "generate_content"}) || kind == "llm" ||
      vercel.ends_with(".doGenerate") || vercel.ends_with(".doStream") ||
      is_one_of(string_member(attributes, "llm.request.type"), {"chat", "completion"})) {
    return Role::model;
  }
  if (!operation.empty() || !kind.empty() || !vercel.empty()) return Role::other;
  return attributes.contains("gen_ai.request.model") ? Role::model : Role::none;
}

std::string agent_name(const Span& span) {
  const Json& name = first_of(span.attributes, {"gen_ai.agent.name", "agent.name", "traceloop.entity.name"});
  return name.is_null() ? span.name : as_text(name);
}

Json tool_call_event(const Span& span) {
  const Json& attributes = span.attributes;
  Json event = event_for(span, "tool_call");
  const Json& name =
      first_of(attributes, {"gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name"});
  event["name"] = name.is_null() ? replace_all(span.name, "execute_tool ", "") : as_text(name);
  event["id"] = first_of(attributes, {"gen_ai.tool.call.id", "ai.toolCall.id", "tool_call.id", "tool.id"});
  event["args"] =
      first_of(attributes, {"gen_ai.tool.call.arguments", "ai.toolCall.args", "ai.toolCall.input",
                            "input.value", "traceloop.entity.input", "gen_ai.retrieval.query.text"});
  const Json& result =
      first_of(attributes, {"gen_ai.tool.call.result", "ai.toolCall.result", "ai.toolCall.output",
                            "output.value", "traceloop.entity.output"});
  if (!result.is_null()) event["result"] = structured(result);
  if (is_retriever(span)) event["effect"] = "read";
  return event;
}

Json llm_call_event(const Span& span) {
  Json event = event_for(span, "llm_call");
  event["model"] = first_of(
      span.attributes, {"gen_ai.request.model", "llm.model_name", "ai.model.id", "gen_ai.response.model"});
  copy_figure(event, "input_tokens", span,
              {"gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt",
               "ai.usage.inputTokens", "ai.usage.promptTokens"});
  copy_figure(event, "output_tokens", span,
              {"gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion",
               "ai.usage.outputTokens", "ai.usage.completionTokens"});
  copy_figure(event, "cached_tokens", span,
              {"gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens",
               "llm.token_count.prompt_details.cache_read", "ai.usage.cachedInputTokens"});
  copy_figure(event, "cost_usd", span, {"llm.cost.total", "gen_ai.usage.cost"});
  return event;
}

std::vector<Message> input_messages(const Span& span) {
  std::vector<Message> messages =
      listed_messages(first_of(span.attributes, {"gen_ai.input.messages", "ai.prompt.messages"}));
  if (messages.empty()) messages = flattened_messages(span.attributes, "llm.input_messages");
  if (messages.empty()) messages = flattened_messages(span.attributes, "gen_ai.prompt");
  return messages;
}

std::vector<Message> output_messages(const Span& span) {
  std::vector<Message> messages = listed_messages(member(span.attributes, "gen_ai.output.messages"));
  if (messages.empty()) messages = flattened_messages(span.attributes, "llm.output_messages");
  if (messages.empty()) messages = flattened_messages(span.attributes, "gen_ai.completion");
  if (messages.empty()) {
    Message& reply = messages.emplace_back();
    reply.text = as_text(first_of(span.attributes, {"ai.response.text", "ai.response.object"}));
    for (const Json& call : structured(member(span.attributes, "ai.response.toolCalls"))) {
      reply.calls.push_back(requested_call(call));
    }
  }
  for (Message& message : messages) message.role = "assistant";
  return messages;
}

Json input_of(const Span& span) {
  // The user's words alone: a case must stay the same case when its system prompt is edited.
  if (Json asked = last_text(input_messages(span), "user"); !asked.is_null()) return asked;
  const Json prompt = structured(member(span.attributes, "ai.prompt"));
  if (member(prompt, "prompt").is_string()) return prompt["prompt"];
  if (prompt.is_object()) return last_text(listed_messages(first_of(prompt, {"messages", "prompt"})), "user");
  if (role_of(span) == Role::model) return nullptr;
  return structured(first_of(span.attributes, {"input.value", "traceloop.entity.input"}));
}

Json output_of(const Span& span) {
  if (Json said = last_text(output_messages(span), "assistant"); !said.is_null()) return said;
  Json output = structured(first_of(span.attributes, {"output.value", "traceloop.entity.output"}));
  // A graph's whole state, with fresh message ids in it, is no answer; its last message is.
  return member(output, "messages").is_array() ? Json() : output;
}

}  // namespace trodden::capture::conventions
