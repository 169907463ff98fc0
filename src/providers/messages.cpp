#include "trodden/providers/messages.hpp"

#include <fmt/format.h>

#include "providers/wire_parts.hpp"
#include "trodden/providers/formats/anthropic.hpp"
#include "trodden/providers/formats/bedrock.hpp"
#include "trodden/providers/formats/gemini.hpp"
#include "trodden/providers/formats/openai_chat.hpp"
#include "trodden/providers/formats/openai_responses.hpp"
#include "trodden/providers/transcript.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::providers {
namespace {

/// The format that a block of content gives away, if any. Throws Error on a tool's block of no known format.
const WireFormat* format_of_block(const Json& block) {
  const std::string type = string_member(block, "type");
  if (type.ends_with("tool_use") || type.ends_with("tool_result") || type.ends_with("thinking"))
    return &anthropic_format;
  if (block.contains("toolUse") || block.contains("toolResult") || block.contains("reasoningContent") ||
      block.contains("citationsContent"))
    return &bedrock_format;
  if (!contains(type, "tool") && !contains(type, "function")) return nullptr;
  throw Error(fmt::format("a block of the type '{}' is not understood", abbreviated(type, 40)));
}

const WireFormat& format_of_logged(const Json& message) {
  if (!message.is_object()) throw Error("it is not an object");
  const std::string role = string_member(message, "role");
  if (role.empty()) {
    const std::string type = string_member(message, "type");
    if (type.ends_with("_call") || type.ends_with("_call_output") || type == "reasoning" ||
        type.starts_with("mcp_")) {
      return openai_responses_format;
    }
    throw Error("it has no 'role'");
  }
  const WireFormat* format = nullptr;
  for (const char* key : {"content", "parts"}) {
    for (const Json& block : items_of(message, key)) {
      if (const WireFormat* evident = format_of_block(block)) format = evident;
    }
  }
  if (message.contains("parts") && !message.contains("content")) format = &gemini_format;
  if (role == "tool" || role == "function") return format == &gemini_format ? *format : openai_chat_format;
  if (role != "user" && kind_of_role(role) == Part::Kind::user) {
    throw Error(fmt::format("'{}' is not a role", abbreviated(role, 40)));
  }
  return format != nullptr ? *format : openai_chat_format;
}

Parts parts_of_logged(const Json& message) {
  Parts parts;
  format_of_logged(message).read_message(message, parts);
  const Json& calls = member(message, "tool_calls");
  if (!calls.is_null() && !calls.is_array()) throw wrong_member_type("tool_calls", calls);
  // Only a call of a built-in tool is named by its type.
  const std::string type = string_member(message, "type");
  const bool lacks_name = (type == "function_call" || type == "custom_tool_call" || type == "mcp_call") &&
                          string_member(message, "name").empty();
  for (Part& part : parts) {
    if (part.kind == Part::Kind::tool_call &&
        (part.name.empty() || lacks_name || (part.unknown && !calls.empty())))
      throw Error("a tool call has no name");
    // Before calls had ids, a result named its function.
    if (part.id.empty()) part.id = part.name;
  }
  return parts;
}

}  // namespace

std::vector<Json> events_from_messages(const Json& messages, const project::Rules& rules) {
  if (!messages.is_array()) throw Error("the messages are not a list");
  Transcript transcript(rules);
  Parts together;
  for (size_t i = 0; i < messages.size(); ++i) {
    // In the Responses API, the calls of one batch are an item each.
    const bool extends_batch = !together.empty() && together.back().kind == Part::Kind::tool_call &&
                               string_member(messages[i], "type").ends_with("_call");
    if (!extends_batch) transcript.add_parts(std::exchange(together, {}));
    try {
      for (Part& part : parts_of_logged(messages[i])) together.push_back(std::move(part));
    } catch (const Error& error) {
      throw Error(fmt::format("cannot read message {}: {}", i + 1, error.what()),
                  "Messages must be as the API of OpenAI, Anthropic, Gemini or Bedrock takes them.");
    }
  }
  transcript.add_parts(together);
  return transcript.take_events();
}

}  // namespace trodden::providers
