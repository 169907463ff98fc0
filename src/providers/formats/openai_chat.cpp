#include "trodden/providers/formats/openai_chat.hpp"

#include <algorithm>
#include <map>

#include "providers/wire_parts.hpp"

namespace trodden::providers {
namespace {
namespace completions {

void read_call(const Json& function, std::string id, Parts& parts) {
  const Json& arguments = member(function, function.contains("input") ? "input" : "arguments");
  parts.push_back({Part::Kind::tool_call, arguments, std::move(id), string_member(function, "name")});
}

void read_message(const Json& message, Parts& parts) {
  const std::string role = string_member(message, "role");
  const Json& content = member(message, "content");
  if (role == "tool" || role == "function") {
    parts.push_back({Part::Kind::tool_result, text_of_content(content),
                     string_member(message, "tool_call_id"), string_member(message, "name")});
    return;
  }
  add_text(parts, Part::Kind::reasoning, string_member(message, "reasoning_content"));
  add_text(parts, kind_of_role(role), text_of_content(content) + string_member(message, "refusal"));
  for (const Json& call : items_of(message, "tool_calls")) {
    const Json& function = member(call, "function");
    read_call(function.is_object() ? function : member(call, "custom"), string_member(call, "id"), parts);
  }
  if (const Json& legacy = member(message, "function_call"); legacy.is_object()) read_call(legacy, "", parts);
}

ModelTurn read_reply(const Json& response) {
  ModelTurn turn{string_member(response, "model")};
  Json message = member(first_of(response, "choices"), "message");
  message["role"] = "assistant";
  read_message(message, turn.parts);
  const Json& usage = member(response, "usage");
  turn.usage.input_tokens = token_sum(usage, {"prompt_tokens"});
  turn.usage.output_tokens = token_sum(usage, {"completion_tokens"});
  turn.usage.cached_tokens = token_sum(member(usage, "prompt_tokens_details"), {"cached_tokens"});
  turn.finish_reason = string_member(first_of(response, "choices"), "finish_reason");
  return turn;
}

/// Text and lists are appended. A role, id, type or name is kept from the first delta that has it.
void merge_delta(Json& whole, const Json& delta) {
  if (!delta.is_object()) return;
  for (const auto& [key, piece] : delta.get_ref<const Json::object_t&>()) {
    if (piece.is_null() || key == "index" || key == "tool_calls") continue;
    Json& value = whole[key];
    if (key == "role" || key == "id" || key == "type" || key == "name") {
      if (as_text(value).empty()) value = piece;
    } else if (piece.is_string()) {
      append_text(value, piece);
    } else if (piece.is_object()) {
      merge_delta(value, piece);
    } else if (piece.is_array() && value.is_array()) {
      value.insert(value.end(), piece.begin(), piece.end());
    } else {
      value = piece;
    }
  }
}

struct Choice {
  Json whole = {{"message", {{"role", "assistant"}, {"content", nullptr}}}};
  std::map<int, size_t> call_places;

  void add(const Json& piece) {
    copy_members(whole, piece, {"delta", "logprobs", "message"});
    merge_delta(whole["logprobs"], member(piece, "logprobs"));
    const Json& delta = member(piece, "delta");
    merge_delta(whole["message"], delta);
    for (const Json& call : items_of(delta, "tool_calls")) merge_delta(place_of(call), call);
  }

  /// Some servers give every call the index 0, or none, so a new id also begins a call.
  Json& place_of(const Json& call) {
    Json& calls = whole["message"]["tool_calls"];
    const auto [entry, is_new] = call_places.try_emplace(member_or<int>(call, "index"), calls.size());
    const std::string id = string_member(call, "id");
    if (!is_new && !id.empty() && id != string_member(calls[entry->second], "id") &&
        !string_member(member(call, "function"), "name").empty()) {
      entry->second = calls.size();
    }
    return calls[entry->second];
  }
};

AssembledStream assemble(const std::vector<Json>& chunks) {
  AssembledStream stream;
  std::map<int, Choice> choices;
  for (const Json& chunk : chunks) {
    note_stream_error(stream, chunk);
    // Azure's chunks about content filters have an empty id and model.
    if (!string_member(chunk, "id").empty() || !chunk.contains("id")) {
      copy_members(stream.response, chunk, {"choices", "obfuscation"});
    }
    if (const Json& usage = member(chunk, "usage"); usage.is_object()) stream.response["usage"] = usage;
    for (const Json& piece : items_of(chunk, "choices")) choices[member_or<int>(piece, "index")].add(piece);
  }
  stream.complete = !choices.empty() && std::all_of(choices.begin(), choices.end(), [](const auto& entry) {
    return !string_member(entry.second.whole, "finish_reason").empty();
  });
  stream.response["object"] = "chat.completion";
  Json& listed = stream.response["choices"] = Json::array();
  for (auto& [index, choice] : choices) listed.push_back(std::move(choice.whole));
  return stream;
}

std::vector<Json> chunks_of(const Json& response) {
  Json frame = Json::object();
  copy_members(frame, response, {"choices", "usage"});
  frame["object"] = "chat.completion.chunk";
  std::vector<Json> chunks;
  const auto add = [&](const Json& choice, Json delta) -> Json& {
    Json piece = {{"index", member_or<int>(choice, "index")}, {"finish_reason", nullptr}};
    piece["delta"] = std::move(delta);
    chunks.push_back(frame);
    return chunks.back()["choices"][0] = std::move(piece);
  };
  for (const Json& choice : items_of(response, "choices")) {
    const Json& message = member(choice, "message");
    Json text = Json::object();
    copy_members(text, message, {"tool_calls"});
    add(choice, std::move(text))["logprobs"] = member(choice, "logprobs");
    int index = 0;
    for (Json call : items_of(message, "tool_calls")) {
      call["index"] = index++;
      add(choice, {{"tool_calls", Json::array({call})}});
    }
    copy_members(add(choice, Json::object()), choice, {"message", "logprobs"});
  }
  if (const Json& usage = member(response, "usage"); usage.is_object()) {
    frame["choices"] = Json::array();
    frame["usage"] = usage;
    chunks.push_back(frame);
  }
  return chunks;
}

}  // namespace completions
}  // namespace

const WireFormat openai_chat_format{
    .name = "openai-chat",
    .conversation_key = "messages",
    .reply_key = "choices",
    .framing = Framing::data_lines_then_done,
    .read_message = completions::read_message,
    .read_reply = completions::read_reply,
    .assemble = completions::assemble,
    .chunks_of = completions::chunks_of,
};

}  // namespace trodden::providers
