#include "trodden/providers/formats/bedrock.hpp"

#include <algorithm>
#include <map>

#include "providers/wire_parts.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"

namespace trodden::providers {
namespace {
namespace converse {

/// Amazon's Nova models take the same bodies through InvokeModel.
bool serves(std::string_view path, const Json& body) {
  return path.ends_with("/converse") || path.ends_with("/converse-stream") ||
         (path.ends_with("/invoke") && contains(path, "amazon.nova") && body.contains("messages"));
}

void read_other_block(const Json& block, Parts& parts) {
  static const Regex holds_no_action("^(cachePoint|guardContent|searchResult|toolAddition|toolRemoval)$");
  for (const auto& entry : block.items()) {
    const std::string& type = entry.key();
    if (type == "image" || type == "video" || type == "audio" || type == "document") {
      add_media(parts, type);
    } else if (!holds_no_action.found_in(type) && !entry.value().is_null()) {
      add_unknown(parts, type, entry.value());
    }
  }
}

Json result_value(const Json& result) {
  const Json& first = first_of(result, "content");
  return first.contains("json") ? member(first, "json") : Json(text_of_content(member(result, "content")));
}

void read_message(const Json& message, Parts& parts) {
  const Part::Kind speaker = kind_of_role(string_member(message, "role"));
  const Json::array_t& blocks = items_of(message, "content");
  // Citations cut one sentence into several blocks.
  const bool has_citations = std::any_of(
      blocks.begin(), blocks.end(), [](const Json& block) { return block.contains("citationsContent"); });
  std::string text;
  for (const Json& block : blocks) {
    const bool is_text = block.contains("text") || block.contains("citationsContent");
    if (!is_text || !has_citations) add_text(parts, speaker, std::exchange(text, {}));
    if (const Json& call = member(block, "toolUse"); call.is_object()) {
      parts.push_back({Part::Kind::tool_call, arguments_under(call, "input"),
                       string_member(call, "toolUseId"), string_member(call, "name")});
    } else if (const Json& result = member(block, "toolResult"); result.is_object()) {
      parts.push_back({Part::Kind::tool_result, result_value(result), string_member(result, "toolUseId"), "",
                       is_marked_failed(result)});
    } else if (const Json& reasoning = member(block, "reasoningContent"); reasoning.is_object()) {
      add_text(parts, Part::Kind::reasoning, string_member(member(reasoning, "reasoningText"), "text"));
    } else if (is_text) {
      text += string_member(block, "text") +
              text_of_content(member(member(block, "citationsContent"), "content"));
    } else if (speaker == Part::Kind::assistant) {
      read_other_block(block, parts);
    }
  }
  add_text(parts, speaker, std::move(text));
}

ModelTurn read_reply(const Json& response) {
  ModelTurn turn;
  const Json& message = member(member(response, "output"), "message");
  read_message({{"role", "assistant"}, {"content", member(message, "content")}}, turn.parts);
  if (!message.is_object()) turn.error = unreadable_reply("output");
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
  const Json& reasoning = member(delta, "reasoningContent");
  if (delta.contains("citation")) {
    block["citationsContent"]["citations"].push_back(member(delta, "citation"));
  } else if (delta.contains("toolResult")) {
    merge_delta(block["toolResult"], Json::object({{"content", member(delta, "toolResult")}}));
  } else if (reasoning.is_object() && !reasoning.contains("redactedContent")) {
    merge_delta(block["reasoningContent"]["reasoningText"], reasoning);
  } else {
    merge_delta(block, delta);
  }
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
    stream.complete = stream.complete || type == "messageStop";
  }
  Json content = Json::array();
  for (auto& [index, block] : blocks) {
    if (block.contains("toolUse")) block["toolUse"]["input"] = streamed_arguments(block["toolUse"]["input"]);
    if (block.contains("citationsContent")) {
      block["citationsContent"]["content"][0]["text"] = string_member(block, "text");
      block.erase("text");
    }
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
  } else if (const Json& cited = member(block, "citationsContent"); cited.is_object()) {
    add("contentBlockDelta", "delta", event_chunk("text", text_of_content(member(cited, "content"))));
    for (const Json& citation : items_of(cited, "citations"))
      add("contentBlockDelta", "delta", event_chunk("citation", citation));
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
    .serves = converse::serves,
    .read_message = converse::read_message,
    .read_reply = converse::read_reply,
    .assemble = converse::assemble,
    .chunks_of = converse::chunks_of,
    .is_last = converse::is_last,
};

}  // namespace trodden::providers
