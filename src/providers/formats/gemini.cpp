#include "trodden/providers/formats/gemini.hpp"

#include <algorithm>
#include <map>

#include "providers/wire_parts.hpp"

namespace trodden::providers {
namespace {
namespace gemini {

/// Requests may spell a member either way.
const Json& either(const Json& part, std::string_view camel_case, std::string_view snake_case) {
  const Json& value = member(part, camel_case);
  return value.is_null() ? member(part, snake_case) : value;
}

/// A result must be an object, so clients wrap any other.
const Json& unwrapped(const Json& response) {
  const bool wrapped = response.size() == 1 && (response.contains("result") || response.contains("output"));
  return wrapped ? response.front() : response;
}

void read_message(const Json& message, Parts& parts) {
  const Part::Kind speaker = kind_of_role(string_member(message, "role"));
  std::string text;
  for (const Json& part : items_of(message, "parts")) {
    if (member(part, "thought") == true) {
      add_text(parts, Part::Kind::reasoning, string_member(part, "text"));
    } else if (const Json& call = either(part, "functionCall", "function_call"); call.is_object()) {
      add_text(parts, speaker, std::exchange(text, {}));
      parts.push_back({Part::Kind::tool_call, member(call, "args"), string_member(call, "id"),
                       string_member(call, "name")});
    } else if (const Json& result = either(part, "functionResponse", "function_response");
               result.is_object()) {
      parts.push_back({Part::Kind::tool_result, unwrapped(member(result, "response")),
                       string_member(result, "id"), string_member(result, "name")});
    } else {
      text += string_member(part, "text");
    }
  }
  add_text(parts, speaker, std::move(text));
}

ModelTurn read_reply(const Json& response) {
  ModelTurn turn{string_member(response, "modelVersion")};
  const Json& content = member(first_of(response, "candidates"), "content");
  read_message({{"role", "model"}, {"parts", member(content, "parts")}}, turn.parts);
  const Json& usage = member(response, "usageMetadata");
  turn.usage.input_tokens = token_sum(usage, {"promptTokenCount", "toolUsePromptTokenCount"});
  turn.usage.output_tokens = token_sum(usage, {"candidatesTokenCount", "thoughtsTokenCount"});
  turn.usage.cached_tokens = token_sum(usage, {"cachedContentTokenCount"});
  const bool blocked = member(response, "promptFeedback").contains("blockReason");
  turn.finish_reason = blocked ? "blocked" : string_member(first_of(response, "candidates"), "finishReason");
  return turn;
}

void add_part(Json& parts, const Json& part) {
  if (part.size() == 1 && member(part, "text") == "") return;
  const bool continues_text = !parts.empty() && member(part, "text").is_string() &&
                              member(parts.back(), "text").is_string() &&
                              member(part, "thought") == member(parts.back(), "thought") &&
                              !parts.back().contains("thoughtSignature");
  if (!continues_text) return parts.push_back(part);
  append_text(parts.back()["text"], member(part, "text"));
  copy_members(parts.back(), part, {"text"});
}

/// Google's clients keep each chunk of a stream as a message of its own.
void join_chunks(Json& messages) {
  const auto is_reply = [](const Json& message) { return string_member(message, "role") == "model"; };
  Json joined = Json::array();
  for (Json& message : messages) {
    if (!is_reply(message)) {
      joined.push_back(std::move(message));
      continue;
    }
    if (joined.empty() || !is_reply(joined.back())) joined.push_back(Json::object({{"role", "model"}}));
    for (const Json& part : items_of(message, "parts")) add_part(joined.back()["parts"], part);
  }
  messages = std::move(joined);
}

AssembledStream assemble(const std::vector<Json>& chunks) {
  AssembledStream stream;
  std::map<int, Json> candidates;
  for (const Json& chunk : chunks) {
    note_stream_error(stream, chunk);
    copy_members(stream.response, chunk, {"candidates"});
    for (const Json& piece : items_of(chunk, "candidates")) {
      Json& candidate = candidates[member_or<int>(piece, "index")];
      copy_members(candidate, piece, {"content"});
      const Json& content = member(piece, "content");
      candidate["content"]["role"] = "model";
      for (const Json& part : items_of(content, "parts")) add_part(candidate["content"]["parts"], part);
    }
  }
  const auto finished = [](const auto& entry) { return entry.second.contains("finishReason"); };
  stream.complete = candidates.empty() ? member(stream.response, "promptFeedback").contains("blockReason")
                                       : std::all_of(candidates.begin(), candidates.end(), finished);
  for (auto& [index, candidate] : candidates) stream.response["candidates"].push_back(std::move(candidate));
  return stream;
}

std::vector<Json> chunks_of(const Json& response) { return std::vector<Json>(1, response); }

}  // namespace gemini
}  // namespace

const WireFormat gemini_format{
    .name = "gemini",
    .conversation_key = "contents",
    .reply_key = "candidates",
    .framing = Framing::data_lines,
    .read_message = gemini::read_message,
    .read_reply = gemini::read_reply,
    .assemble = gemini::assemble,
    .chunks_of = gemini::chunks_of,
    .join_chunks = gemini::join_chunks,
};

}  // namespace trodden::providers
