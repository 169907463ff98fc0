#include "trodden/providers/formats/gemini_interactions.hpp"

#include <map>

#include "providers/wire_parts.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/text.hpp"

namespace trodden::providers {
namespace {
namespace interactions {

bool serves(std::string_view path, const Json& /*body*/) { return path.ends_with("/interactions"); }

/// A built-in tool has no `name`, so it is named by its step: "google_search" for a google_search_call.
std::string tool_name(const Json& step, const std::string& type) {
  return step.contains("name") ? string_member(step, "name") : type.substr(0, type.rfind('_'));
}

bool is_known_call(std::string_view type) {
  return is_one_of(type, {"function_call", "mcp_server_tool_call", "code_execution_call", "file_search_call",
                          "google_maps_call", "google_search_call", "processing_call", "retrieval_call",
                          "tool_search_call", "url_context_call"});
}

void read_message(const Json& step, Parts& parts) {
  const std::string type = string_member(step, "type");
  const Json& content = member(step, "content");
  if (step.is_string() || type == "text") {
    add_text(parts, Part::Kind::user, step.is_string() ? as_text(step) : string_member(step, "text"));
  } else if (type == "user_input" || type == "system_input") {
    add_text(parts, type == "user_input" ? Part::Kind::user : Part::Kind::system, text_of_content(content));
  } else if (type == "model_output") {
    add_text(parts, Part::Kind::assistant, text_of_content(content));
    add_other_blocks(parts, content);
  } else if (type == "thought") {
    add_text(parts, Part::Kind::reasoning, text_of_content(member(step, "summary")));
  } else if (is_known_call(type)) {
    parts.push_back({Part::Kind::tool_call, step.value("arguments", without_bookkeeping(step)),
                     string_member(step, "id"), tool_name(step, type)});
    parts.back().server = string_member(step, "server_name");
  } else if (type.ends_with("_result") && step.contains("call_id")) {
    const bool is_text = first_of(step, "result").contains("text");
    const Json& result = member(step, "result");
    parts.push_back({Part::Kind::tool_result, is_text ? Json(text_of_content(result)) : result,
                     string_member(step, "call_id"), tool_name(step, type), is_marked_failed(step)});
  } else {
    add_unknown(parts, type, step);
  }
}

ModelTurn read_reply(const Json& response) {
  ModelTurn turn{string_member(response, "model")};
  for (const Json& step : items_of(response, "steps")) {
    // A reply that is fetched again begins with the input.
    if (string_member(step, "type").ends_with("_input")) continue;
    read_message(step, turn.parts);
    const Json& error = member(step, "error");
    if (string_member(step, "type") == "model_output" && is_error_value(error))
      turn.error = classify_error(error);
  }
  const Json& usage = member(response, "usage");
  turn.usage.input_tokens = token_sum(usage, {"total_input_tokens", "total_tool_use_tokens"});
  turn.usage.output_tokens = token_sum(usage, {"total_output_tokens", "total_thought_tokens"});
  turn.usage.cached_tokens = token_sum(usage, {"total_cached_tokens"});
  const std::string status = string_member(response, "status");
  if (status == "incomplete" || status == "budget_exceeded") turn.finish_reason = "length";
  return turn;
}

bool is_last(const Json& chunk) { return string_member(chunk, "event_type") == "interaction.completed"; }

void add_content(Json& content, const Json& block) {
  const bool continues = !content.empty() && member(content.back(), "type") == member(block, "type");
  continues ? merge_delta(content.back(), block) : content.push_back(block);
}

void add_delta(Json& step, const Json& delta) {
  const std::string type = string_member(delta, "type");
  if (type == "thought_summary") {
    add_content(step["summary"], member(delta, "content"));
  } else if (type == "text_annotation_delta") {
    add_content(step["content"], {{"type", "text"}, {"annotations", member(delta, "annotations")}});
  } else if (string_member(step, "type") == "model_output") {
    add_content(step["content"], delta);
  } else {
    merge_delta(step, delta);
  }
}

AssembledStream assemble(const std::vector<Json>& chunks) {
  AssembledStream stream;
  std::map<int, Json> steps;
  for (const Json& chunk : chunks) {
    copy_members(stream.response, member(chunk, "interaction"));
    const int index = member_or<int>(chunk, "index");
    if (chunk.contains("step")) steps[index] = member(chunk, "step");
    if (chunk.contains("delta")) add_delta(steps[index], member(chunk, "delta"));
    stream.complete = stream.complete || is_last(chunk);
  }
  if (!items_of(stream.response, "steps").empty()) return stream;
  Json& listed = stream.response["steps"] = Json::array();
  for (auto& [index, step] : steps) {
    if (member(step, "arguments").is_string()) step["arguments"] = streamed_arguments(step["arguments"]);
    listed.push_back(std::move(step));
  }
  return stream;
}

std::vector<Json> chunks_of(const Json& response) {
  Json interaction = Json::object();
  copy_members(interaction, response, {"steps"});
  std::vector<Json> chunks;
  chunks.push_back({{"event_type", "interaction.created"}, {"interaction", interaction}});
  size_t index = 0;
  for (Json step : items_of(response, "steps")) {
    Json deltas = Json::array();
    if (string_member(step, "type") == "model_output") deltas = std::exchange(step["content"], Json::array());
    chunks.push_back({{"event_type", "step.start"}, {"index", index}, {"step", step}});
    for (const Json& delta : deltas)
      chunks.push_back({{"event_type", "step.delta"}, {"index", index}, {"delta", delta}});
    chunks.push_back({{"event_type", "step.stop"}, {"index", index++}});
  }
  chunks.push_back({{"event_type", "interaction.completed"}, {"interaction", interaction}});
  return chunks;
}

}  // namespace interactions
}  // namespace

const WireFormat gemini_interactions_format{
    .name = "gemini-interactions",
    .conversation_key = "input",
    .reply_key = "steps",
    .continues_key = "previous_interaction_id",
    .framing = Framing::data_lines_then_done,
    .serves = interactions::serves,
    .read_message = interactions::read_message,
    .read_reply = interactions::read_reply,
    .assemble = interactions::assemble,
    .chunks_of = interactions::chunks_of,
    .is_last = interactions::is_last,
};

}  // namespace trodden::providers
