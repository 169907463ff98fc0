#include "trodden/providers/formats/openai_responses.hpp"

#include <map>

#include "providers/wire_parts.hpp"

namespace trodden::providers {
namespace {
namespace responses {

/// A tool of the provider's own, such as web_search_call or apply_patch_call.
Json built_in_arguments(const Json& item) {
  Json arguments = Json::object();
  for (const char* key : {"action", "actions", "operation", "queries", "code"}) {
    if (const Json& value = member(item, key); !value.is_null()) arguments[key] = value;
  }
  return arguments;
}

void read_call(const Json& item, std::string_view kind, Parts& parts) {
  const std::string id = string_member(item, member(item, "call_id").is_string() ? "call_id" : "id");
  const std::string name = string_member(item, "name");
  if (name.empty()) {
    parts.push_back({Part::Kind::tool_call, built_in_arguments(item), id, std::string(kind)});
    return;
  }
  parts.push_back(
      {Part::Kind::tool_call, member(item, kind == "custom_tool" ? "input" : "arguments"), id, name});
  if (kind != "mcp") return;
  const bool failed = !member(item, "error").is_null();
  parts.push_back({Part::Kind::tool_result, member(item, failed ? "error" : "output"), id, name, failed});
}

void read_message(const Json& item, Parts& parts) {
  constexpr std::string_view call_suffix = "_call";
  const std::string type = string_member(item, "type");
  if (item.is_string()) {
    add_text(parts, Part::Kind::user, as_text(item));
  } else if (type.ends_with(call_suffix)) {
    read_call(item, std::string_view(type).substr(0, type.size() - call_suffix.size()), parts);
  } else if (type.ends_with("_call_output")) {
    const Json& output = member(item, "output");
    const bool is_text = first_of(item, "output").contains("text");
    parts.push_back({Part::Kind::tool_result, is_text ? Json(text_of_content(output)) : output,
                     string_member(item, "call_id")});
  } else if (type == "reasoning") {
    add_text(parts, Part::Kind::reasoning, text_of_content(member(item, "summary")));
  } else if (type == "item_reference") {
    parts.push_back({Part::Kind::assistant, member(item, "id")});
  } else if (item.contains("role")) {
    add_text(parts, kind_of_role(string_member(item, "role")), text_of_content(member(item, "content")));
  }
}

ModelTurn read_reply(const Json& response) {
  if (!member(response, "error").is_null()) throw Error("the model failed: " + error_message(response));
  ModelTurn turn{string_member(response, "model")};
  for (const Json& item : items_of(response, "output")) read_message(item, turn.parts);
  const Json& usage = member(response, "usage");
  turn.usage.input_tokens = token_sum(usage, {"input_tokens"});
  turn.usage.output_tokens = token_sum(usage, {"output_tokens"});
  turn.usage.cached_tokens = token_sum(member(usage, "input_tokens_details"), {"cached_tokens"});
  turn.finish_reason = string_member(member(response, "incomplete_details"), "reason");
  return turn;
}

bool is_last(const Json& chunk) {
  const std::string type = string_member(chunk, "type");
  return type == "response.completed" || type == "response.incomplete" || type == "response.failed";
}

AssembledStream assemble(const std::vector<Json>& chunks) {
  AssembledStream stream;
  std::map<int, Json> items;
  for (const Json& chunk : chunks) {
    note_stream_error(stream, chunk);
    if (const Json& response = member(chunk, "response"); response.is_object()) {
      stream.response = response;
      note_stream_error(stream, response);
    }
    const int index = member_or<int>(chunk, "output_index");
    if (const Json& item = member(chunk, "item"); item.is_object()) items[index] = item;
    if (string_member(chunk, "type") == "response.output_text.delta") {
      Json& part = items[index]["content"][0];
      part["type"] = "output_text";
      append_text(part["text"], member(chunk, "delta"));
    }
    stream.complete = stream.complete || is_last(chunk);
  }
  if (items_of(stream.response, "output").empty()) {
    Json& output = stream.response["output"] = Json::array();
    for (auto& [index, item] : items) output.push_back(std::move(item));
  }
  return stream;
}

/// The member of a call that is streamed as text deltas, or "".
std::string streamed_member(std::string_view type) {
  if (type == "function_call" || type == "mcp_call") return "arguments";
  if (type == "custom_tool_call") return "input";
  return type == "code_interpreter_call" ? "code" : "";
}

bool reports_progress(std::string_view type) {
  return type == "web_search_call" || type == "file_search_call" || type == "code_interpreter_call" ||
         type == "image_generation_call" || type == "mcp_call" || type == "mcp_list_tools";
}

class EventWriter {
 public:
  void add(const std::string& type, Json fields, const Json& place = {}) {
    copy_members(fields, place);
    fields["type"] = "response." + type;
    fields["sequence_number"] = chunks.size();
    chunks.push_back(std::move(fields));
  }

  void add_item(const Json& item, size_t index) {
    const std::string type = string_member(item, "type");
    Json opened = item;
    const std::string streamed = streamed_member(type);
    if (!streamed.empty()) opened[streamed] = "";
    if (type == "message" || type == "reasoning") {
      for (const char* key : {"content", "summary"}) {
        if (member(item, key).is_array()) opened[key] = Json::array();
      }
    }
    if (opened.contains("status")) opened["status"] = "in_progress";
    add("output_item.added", {{"output_index", index}, {"item", opened}});
    const Json place = {{"output_index", index}, {"item_id", member(item, "id")}};
    if (type == "reasoning") add_summary(item, place);
    if (type == "message" || type == "reasoning") add_content(item, place);
    if (reports_progress(type)) add(type + ".in_progress", Json::object(), place);
    if (type.ends_with("_search_call") && reports_progress(type))
      add(type + ".searching", Json::object(), place);
    if (!streamed.empty()) {
      const Json& whole = member(item, streamed);
      Json done = {{streamed, whole}};
      if (type == "function_call") done["name"] = member(item, "name");
      add(type + "_" + streamed + ".delta", {{"delta", whole}}, place);
      add(type + "_" + streamed + ".done", std::move(done), place);
    }
    if (reports_progress(type)) {
      add(type + (member(item, "error").is_null() ? ".completed" : ".failed"), Json::object(), place);
    }
    add("output_item.done", {{"output_index", index}, {"item", item}});
  }

  std::vector<Json> chunks;

 private:
  void add_summary(const Json& reasoning, Json place) {
    int index = 0;
    for (const Json& part : items_of(reasoning, "summary")) {
      place["summary_index"] = index++;
      Json opened = part;
      opened["text"] = "";
      add("reasoning_summary_part.added", {{"part", opened}}, place);
      add("reasoning_summary_text.delta", {{"delta", member(part, "text")}}, place);
      add("reasoning_summary_text.done", {{"text", member(part, "text")}}, place);
      add("reasoning_summary_part.done", {{"part", part}}, place);
    }
  }

  void add_content(const Json& message, Json place) {
    int index = 0;
    for (const Json& part : items_of(message, "content")) {
      place["content_index"] = index++;
      const std::string type = string_member(part, "type");
      const char* key = type == "refusal" ? "refusal" : "text";
      Json opened = part;
      opened[key] = "";
      if (opened.contains("annotations")) opened["annotations"] = Json::array();
      add("content_part.added", {{"part", opened}}, place);
      add(type + ".delta", {{"delta", member(part, key)}, {"logprobs", Json::array()}}, place);
      int note = 0;
      for (const Json& annotation : items_of(part, "annotations"))
        add(type + ".annotation.added", {{"annotation", annotation}, {"annotation_index", note++}}, place);
      add(type + ".done", {{key, member(part, key)}, {"logprobs", Json::array()}}, place);
      add("content_part.done", {{"part", part}}, place);
    }
  }
};

std::vector<Json> chunks_of(const Json& response) {
  Json opened = response;
  opened.update({{"output", Json::array()}, {"status", "in_progress"}, {"usage", nullptr}});
  EventWriter writer;
  writer.add("created", {{"response", opened}});
  writer.add("in_progress", {{"response", opened}});
  size_t index = 0;
  for (const Json& item : items_of(response, "output")) writer.add_item(item, index++);
  const bool incomplete = string_member(response, "status") == "incomplete";
  writer.add(incomplete ? "incomplete" : "completed", {{"response", response}});
  return std::move(writer.chunks);
}

}  // namespace responses
}  // namespace

const WireFormat openai_responses_format{
    .name = "openai-responses",
    .conversation_key = "input",
    .reply_key = "output",
    .framing = Framing::named_events,
    .read_message = responses::read_message,
    .read_reply = responses::read_reply,
    .assemble = responses::assemble,
    .chunks_of = responses::chunks_of,
    .is_last = responses::is_last,
};

}  // namespace trodden::providers
