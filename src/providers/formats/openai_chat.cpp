#include "trodden/providers/formats/openai_chat.hpp"

#include <algorithm>
#include <map>

#include "providers/wire_parts.hpp"
#include "trodden/support/text.hpp"

namespace trodden::providers {
namespace {
namespace completions {

bool serves(std::string_view path, const Json& /*body*/) { return path.ends_with("/chat/completions"); }

void read_call(const Json& function, std::string id, Parts& parts) {
  const Json arguments = arguments_under(function, "arguments");
  // Some servers write every member of a message, and so an empty call beside plain text.
  if (string_member(function, "name").empty() && streamed_arguments(arguments).empty() && id.empty()) return;
  parts.push_back({Part::Kind::tool_call, arguments, std::move(id), string_member(function, "name")});
  parts.back().server = string_member(function, "namespace");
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
  if (role == "assistant") add_other_blocks(parts, content);
  add_text(parts, kind_of_role(role), string_member(member(message, "audio"), "transcript"));
  for (const Json& call : items_of(message, "tool_calls")) {
    const Json& function = member(call, member(call, "function").is_object() ? "function" : "custom");
    if (function.is_object()) {
      read_call(function, string_member(call, "id"), parts);
    } else {
      add_unknown(parts, string_member(call, "type"), call);
    }
  }
  if (const Json& legacy = member(message, "function_call"); legacy.is_object()) read_call(legacy, "", parts);
}

Parts parts_of_choice(Json message) {
  Parts parts;
  message["role"] = "assistant";
  read_message(message, parts);
  // Compatible servers list the tools that they ran themselves under names of their own, as `executed_tools`.
  for (const auto& [key, value] : message.get_ref<const Json::object_t&>()) {
    if (key == "tool_calls" ? value.is_array() : !contains(key, "tool")) continue;
    if (value.is_structured() && !value.empty()) add_unknown(parts, key, Json::object({{key, value}}));
  }
  return parts;
}

ModelTurn read_reply(const Json& response) {
  ModelTurn turn{string_member(response, "model")};
  for (const Json& choice : items_of(response, "choices"))
    add_alternative(turn.parts, parts_of_choice(member(choice, "message")));
  const Json& usage = member(response, "usage");
  turn.usage.input_tokens = token_sum(usage, {"prompt_tokens"});
  turn.usage.output_tokens = token_sum(usage, {"completion_tokens"});
  turn.usage.cached_tokens = token_sum(member(usage, "prompt_tokens_details"), {"cached_tokens"});
  turn.finish_reason = string_member(first_of(response, "choices"), "finish_reason");
  // Azure leaves out the message that its filter stopped.
  if (!member(first_of(response, "choices"), "message").is_object() && turn.finish_reason != "content_filter")
    turn.error = unreadable_reply("choices");
  return turn;
}

struct Choice {
  Json whole = {{"message", {{"role", "assistant"}, {"content", nullptr}}}};
  std::map<int, size_t> call_places;

  void add(const Json& piece) {
    copy_members(whole, piece, {"delta", "logprobs", "message"});
    merge_delta(whole["logprobs"], member(piece, "logprobs"));
    const Json& delta = member(piece, "delta");
    if (!delta.is_object()) copy_members(whole["message"], member(piece, "message"));
    merge_delta(whole["message"], delta);
    for (const Json& call : items_of(delta, "tool_calls")) merge_delta(place_of(call), call);
  }

  /// Some servers give every call the index 0, or none, and some give no id. A name then begins a new call,
  /// unless it is only repeated: with the same id, or while the arguments are unfinished.
  static bool begins_another(const Json& piece, const Json& current) {
    const std::string name = string_member(member(piece, "function"), "name");
    const std::string id = string_member(piece, "id");
    if (name.empty()) return false;
    if (!id.empty() && id != string_member(current, "id")) return true;
    const Json& function = member(current, "function");
    if (name != string_member(function, "name")) return !string_member(function, "name").empty();
    return id.empty() && !string_member(member(piece, "function"), "arguments").empty() &&
           try_parse_json(string_member(function, "arguments")).has_value();
  }

  Json& place_of(const Json& piece) {
    Json& calls = whole["message"]["tool_calls"];
    const auto [entry, is_new] = call_places.try_emplace(member_or<int>(piece, "index"), calls.size());
    if (!is_new && begins_another(piece, calls[entry->second])) entry->second = calls.size();
    return calls[entry->second];
  }
};

AssembledStream assemble(const std::vector<Json>& chunks) {
  AssembledStream stream;
  std::map<int, Choice> choices;
  for (const Json& chunk : chunks) {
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
    .serves = completions::serves,
    .read_message = completions::read_message,
    .read_reply = completions::read_reply,
    .assemble = completions::assemble,
    .chunks_of = completions::chunks_of,
};

}  // namespace trodden::providers
