#include "trodden/providers/formats/bedrock.hpp"

#include <map>

#include "providers/wire_parts.hpp"

namespace trodden::providers {
namespace {
namespace converse {

Json result_value(const Json& result) {
  const Json& first = first_of(result, "content");
  return first.contains("json") ? member(first, "json") : Json(text_of_content(member(result, "content")));
}

void read_message(const Json& message, Parts& parts) {
  for (const Json& block : items_of(message, "content")) {
    if (const Json& call = member(block, "toolUse"); call.is_object()) {
      parts.push_back({Part::Kind::tool_call, member(call, "input"), string_member(call, "toolUseId"),
                       string_member(call, "name")});
    } else if (const Json& result = member(block, "toolResult"); result.is_object()) {
      parts.push_back({Part::Kind::tool_result, result_value(result), string_member(result, "toolUseId"), "",
                       string_member(result, "status") == "error"});
    } else if (const Json& reasoning = member(block, "reasoningContent"); reasoning.is_object()) {
      add_text(parts, Part::Kind::reasoning, string_member(member(reasoning, "reasoningText"), "text"));
    } else {
      add_text(parts, kind_of_role(string_member(message, "role")), string_member(block, "text"));
    }
  }
}

ModelTurn read_reply(const Json& response) {
  ModelTurn turn;
  read_message(member(member(response, "output"), "message"), turn.parts);
  const Json& usage = member(response, "usage");
  turn.usage.input_tokens =
      token_sum(usage, {"inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"});
  turn.usage.output_tokens = token_sum(usage, {"outputTokens"});
  turn.usage.cached_tokens = token_sum(usage, {"cacheReadInputTokens"});
  turn.finish_reason = string_member(response, "stopReason");
  return turn;
}

bool is_last(const Json& chunk) { return chunk.contains("metadata"); }

void add_delta(Json& block, const Json& delta) {
  if (delta.contains("text")) append_text(block["text"], member(delta, "text"));
  if (delta.contains("toolUse"))
    append_text(block["toolUse"]["input"], member(member(delta, "toolUse"), "input"));
  const Json& reasoning = member(delta, "reasoningContent");
  for (const char* key : {"text", "signature"}) {
    if (reasoning.contains(key))
      append_text(block["reasoningContent"]["reasoningText"][key], member(reasoning, key));
  }
  if (reasoning.contains("redactedContent")) block["reasoningContent"] = reasoning;
}

AssembledStream assemble(const std::vector<Json>& chunks) {
  AssembledStream stream;
  std::map<int, Json> blocks;
  for (const Json& chunk : chunks) {
    if (!chunk.is_object() || chunk.empty()) continue;
    const std::string& type = chunk.begin().key();
    const Json& event = chunk.front();
    const int index = member_or<int>(event, "contentBlockIndex");
    if (type == "contentBlockStart") copy_members(blocks[index], member(event, "start"));
    if (type == "contentBlockDelta") add_delta(blocks[index], member(event, "delta"));
    // "p" pads a frame to hide its length.
    if (type == "messageStop" || type == "metadata") copy_members(stream.response, event, {"p"});
    if (type.ends_with("Exception")) stream.error = type + ": " + error_message(event);
    stream.complete = stream.complete || type == "messageStop";
  }
  Json content = Json::array();
  for (auto& [index, block] : blocks) {
    if (block.contains("toolUse")) block["toolUse"]["input"] = streamed_arguments(block["toolUse"]["input"]);
    if (!block.is_null()) content.push_back(std::move(block));
  }
  stream.response["output"]["message"] = {{"role", "assistant"}, {"content", content}};
  return stream;
}

Json event_chunk(const char* type, Json payload) { return Json::object({{type, std::move(payload)}}); }

void add_block_chunks(Json block, size_t index, std::vector<Json>& chunks) {
  const auto add = [&](const char* type, const char* key, const Json& value) {
    chunks.push_back(event_chunk(type, {{"contentBlockIndex", index}, {key, value}}));
  };
  const Json& reasoning = member(member(block, "reasoningContent"), "reasoningText");
  if (block.contains("toolUse")) {
    Json delta;
    delta["toolUse"]["input"] = as_text(block["toolUse"]["input"]);
    block["toolUse"].erase("input");
    add("contentBlockStart", "start", block);
    add("contentBlockDelta", "delta", delta);
  } else if (reasoning.is_object()) {
    for (const char* key : {"text", "signature"}) {
      if (!reasoning.contains(key)) continue;
      add("contentBlockDelta", "delta",
          event_chunk("reasoningContent", event_chunk(key, member(reasoning, key))));
    }
  } else {
    add("contentBlockDelta", "delta", block);
  }
  chunks.push_back(event_chunk("contentBlockStop", {{"contentBlockIndex", index}}));
}

std::vector<Json> chunks_of(const Json& response) {
  std::vector<Json> chunks;
  chunks.push_back(event_chunk("messageStart", {{"role", "assistant"}}));
  size_t index = 0;
  for (const Json& block : items_of(member(member(response, "output"), "message"), "content")) {
    add_block_chunks(block, index++, chunks);
  }
  chunks.push_back(event_chunk("messageStop", {{"stopReason", member(response, "stopReason")}}));
  Json metadata = Json::object();
  copy_members(metadata, response, {"output", "stopReason"});
  chunks.push_back(event_chunk("metadata", std::move(metadata)));
  return chunks;
}

}  // namespace converse
}  // namespace

const WireFormat bedrock_format{
    .name = "bedrock-converse",
    .conversation_key = "messages",
    .reply_key = "output",
    .framing = Framing::binary_frames,
    .read_message = converse::read_message,
    .read_reply = converse::read_reply,
    .assemble = converse::assemble,
    .chunks_of = converse::chunks_of,
    .is_last = converse::is_last,
};

}  // namespace trodden::providers
