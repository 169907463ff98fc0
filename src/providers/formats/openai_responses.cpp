#include "trodden/providers/formats/openai_responses.hpp"

#include <map>

#include "providers/wire_parts.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"

namespace trodden::providers {
namespace {
namespace responses {

bool serves(std::string_view path, const Json& /*body*/) { return path.ends_with("/responses"); }

/// Items that manage the context, and do nothing outside it.
bool holds_no_action(std::string_view type) {
  static const Regex types(
      "^(compaction|compaction_trigger|reasoning_deadline|current_time_reminder|additional_tools|"
      "configuration_update|mcp_list_tools|mcp_approval_response)$");
  return types.found_in(type);
}

bool is_known_tool(std::string_view tool) {
  static const Regex known(
      "^(function|custom_tool|mcp|mcp_approval_request|web_search|file_search|tool_search|computer|code_"
      "interpreter|"
      "image_generation|local_shell|shell|apply_patch|program|multi_agent|clock|video_metadata|video_read)$");
  return known.found_in(tool);
}

/// Some built-in tools keep results and settings beside their arguments. Of any other, the whole item counts.
Json built_in_arguments(const Json& item, std::string_view tool) {
  static const Regex mixed(
      "^(web_search|file_search|computer|code_interpreter|image_generation|local_shell|shell|apply_patch)$");
  if (!mixed.found_in(tool)) {
    Json arguments = without_bookkeeping(item);
    if (arguments.contains("arguments")) arguments["arguments"] = streamed_arguments(arguments["arguments"]);
    return arguments;
  }
  Json arguments = Json::object();
  for (const char* key : {"action", "actions", "operation", "queries", "code"}) {
    if (const Json& value = member(item, key); !value.is_null()) arguments[key] = value;
  }
  return arguments;
}

/// A tool that the provider runs has its result in the item of its call.
void read_own_result(const Json& item, Parts& parts) {
  Part result{Part::Kind::tool_result, nullptr, parts.back().id, parts.back().name, is_marked_failed(item)};
  for (const char* key : {"results", "outputs", "output", "error"}) {
    if (!member(item, key).is_null()) result.value = member(item, key);
  }
  if (result.failed || !result.value.is_null()) parts.push_back(std::move(result));
}

void read_call(const Json& item, const std::string& tool, Parts& parts) {
  Part call{Part::Kind::tool_call, nullptr, "", string_member(item, "name")};
  // An MCP call that needed approval is announced by the request for it, and then restated when it runs.
  call.restated = member(item, "approval_request_id").is_string();
  for (const char* key : {"id", "call_id", "approval_request_id"}) {
    if (member(item, key).is_string()) call.id = string_member(item, key);
  }
  call.server = string_member(item, item.contains("server_label") ? "server_label" : "namespace");
  call.value = tool == "function" ? arguments_under(item, "arguments")
                                  : member(item, item.contains("input") ? "input" : "arguments");
  const bool is_declared = is_one_of(tool, {"function", "custom_tool", "mcp", "mcp_approval_request"});
  if (call.name.empty() || !is_declared) call.value = built_in_arguments(item, tool);
  if (call.name.empty()) call.name = tool;
  call.unknown = !is_known_tool(tool);
  parts.push_back(std::move(call));
  read_own_result(item, parts);
}

void read_output(const Json& item, const std::string& type, Parts& parts) {
  std::string tool = type.substr(0, type.rfind('_'));
  if (tool.ends_with("_call")) tool.erase(tool.rfind('_'));
  Json value = item.value("output", item.value("result", without_bookkeeping(item)));
  if (value.is_array() && !value.empty() && value.front().contains("text")) value = text_of_content(value);
  const bool is_built_in = tool != "function" && tool != "custom_tool";
  parts.push_back({Part::Kind::tool_result, std::move(value),
                   string_member(item, tool == "local_shell" && !item.contains("call_id") ? "id" : "call_id"),
                   tool, is_built_in ? built_in_failed(item) : is_marked_failed(item)});
}

void read_message(const Json& item, Parts& parts) {
  const std::string type = string_member(item, "type");
  const Json& content = member(item, "content");
  if (item.is_string()) {
    add_text(parts, Part::Kind::user, as_text(item));
  } else if (type.ends_with("_call")) {
    read_call(item, type.substr(0, type.rfind('_')), parts);
  } else if (type == "program" || type == "mcp_approval_request") {
    read_call(item, type, parts);
  } else if (type.ends_with("_call_output") || (type.ends_with("_output") && item.contains("call_id"))) {
    read_output(item, type, parts);
  } else if (type == "mcp_approval_response" && member(item, "approve") == false) {
    parts.push_back({Part::Kind::tool_result, "the call was not approved",
                     string_member(item, "approval_request_id"), type, true});
  } else if (type == "reasoning" || type == "agent_message") {
    add_text(parts, Part::Kind::reasoning,
             text_of_content(type == "reasoning" ? member(item, "summary") : content));
  } else if (type == "item_reference") {
    parts.push_back({Part::Kind::assistant, member(item, "id")});
  } else if (item.contains("role") && (type.empty() || type == "message")) {
    const Part::Kind speaker = kind_of_role(string_member(item, "role"));
    add_text(parts, speaker, text_of_content(content));
    if (speaker == Part::Kind::assistant) add_other_blocks(parts, content);
  } else if (!item.is_null() && (!holds_no_action(type) || is_marked_failed(item))) {
    add_unknown(parts, type, item);
  }
}

ModelTurn read_reply(const Json& response) {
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
    if (const Json& response = member(chunk, "response"); response.is_object()) stream.response = response;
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
    .continues_key = "previous_response_id",
    .framing = Framing::named_events,
    .serves = responses::serves,
    .read_message = responses::read_message,
    .read_reply = responses::read_reply,
    .assemble = responses::assemble,
    .chunks_of = responses::chunks_of,
    .is_last = responses::is_last,
};

}  // namespace trodden::providers
