#include "integrations/import/messages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "integrations/import/records.hpp"
#include "trodden/providers/messages.hpp"
#include "trodden/query/jsonpath.hpp"
#include "trodden/support/text.hpp"
#include "trodden/trajectory/events.hpp"

namespace trodden::integrations {
namespace {

std::vector<query::JsonPath> compiled_paths(const std::vector<std::string>& paths) {
  std::vector<query::JsonPath> compiled;
  for (const std::string& path : paths) {
    // A bare name may be dotted: request.messages.
    compiled.push_back(!path.starts_with('$') && contains(path, ".") ? query::JsonPath("$." + path)
                                                                     : query::JsonPath::from_rule(path));
  }
  return compiled;
}

bool is_chat_message(const Json& value) { return member(value, "role").is_string(); }

bool is_conversation(const Json& value) {
  return value.is_array() && std::any_of(value.begin(), value.end(), is_chat_message);
}

/// The record's `messages`, the `input` of a call to the Responses API, or its only list of messages.
Json messages_sent(const Json& record) {
  if (member(record, "messages").is_array()) return record["messages"];
  const Json& input = member(record, "input");
  if (is_conversation(input)) return input;
  if (input.is_string() && member(record, "output").is_array())
    return Json::array({Json{{"role", "user"}, {"content", input}}});
  if (event_type_of(record)) {
    throw Error("this record is an event, and events must be one a line",
                "Convert an array with: jq -c '.[]'");
  }
  if (record.contains("step_count") && record.contains("annotations")) {
    throw Error("this is a run as `show --json` prints it",
                "Export it with --format jsonl, and import that.");
  }
  std::vector<std::string> candidates;
  for (const auto& item : record.items()) {
    if (is_conversation(item.value())) candidates.push_back(item.key());
  }
  if (candidates.size() == 1) return record[candidates.front()];
  throw Error(candidates.empty()
                  ? "this record has no list of messages"
                  : fmt::format("this record has several lists of messages: {}", fmt::join(candidates, ", ")),
              "Say where they are with --messages PATH, such as --messages '$.request.messages'.");
}

/// The messages of an API's reply, whole or in part, or of the answer as a bare text.
Json messages_of_reply(const Json& reply) {
  if (reply.is_string()) return Json::array({Json{{"role", "assistant"}, {"content", reply}}});
  if (reply.is_array()) return reply;
  if (is_chat_message(reply)) return Json::array({reply});
  for (const char* key : {"response", "output", "message"}) {
    if (!member(reply, key).is_null()) return messages_of_reply(reply[key]);
  }
  const Json& choices = member(reply, "choices");
  return choices.is_array() && !choices.empty() ? messages_of_reply(choices.front()) : Json::array();
}

/// The messages of a record where --messages is not given. A log of API calls keeps the last reply apart from
/// the messages that were sent.
Json obvious_messages(const Json& record) {
  if (record.is_array()) return record;
  Json messages = messages_sent(record);
  const std::string last_role = messages.empty() ? "assistant" : string_member(messages.back(), "role");
  if (last_role == "assistant" || last_role == "model" || is_chat_message(record)) return messages;
  if (const Json reply = messages_of_reply(record); reply != messages)
    messages.insert(messages.end(), reply.begin(), reply.end());
  return messages;
}

bool has_reply(const Trajectory& run) {
  return std::any_of(run.steps.begin(), run.steps.end(),
                     [](const Step& step) { return step.kind != StepKind::message || step.name != "user"; });
}

class MessageLogReader {
 public:
  MessageLogReader(const MessagePaths& paths, const std::string& suite, const Redactor& redactor)
      : message_paths_(compiled_paths(paths.messages)),
        id_paths_(compiled_paths(paths.id)),
        suite_(suite),
        redactor_(redactor) {}

  /// A file whose records are themselves messages is one conversation.
  void add(const Json& record) {
    const bool is_message = is_chat_message(record) && !record.contains("messages");
    if (!loose_messages_.empty() || (runs_.empty() && message_paths_.empty() && is_message)) {
      providers::events_from_messages(Json::array({record}));  // Throws while the line is known.
      loose_messages_.push_back(record);
    } else {
      add_conversation(message_paths_.empty() ? obvious_messages(record) : selected_messages(record), record);
    }
  }

  std::vector<ImportedRun> finish() && {
    if (!loose_messages_.empty()) add_conversation(loose_messages_, loose_messages_.front());
    return std::move(runs_);
  }

 private:
  Json selected_messages(const Json& record) const {
    Json messages = Json::array();
    for (const query::JsonPath& path : message_paths_) {
      const std::vector<query::Node> nodes = path.select(record);
      if (nodes.empty())
        throw Error(fmt::format("this record has nothing at {}", path.text()), "Check --messages.");
      for (const query::Node& node : nodes) {
        if (node.value->is_array()) {
          messages.insert(messages.end(), node.value->begin(), node.value->end());
        } else {
          messages.push_back(*node.value);
        }
      }
    }
    return messages;
  }

  std::string id_of(const Json& record) const {
    if (id_paths_.empty()) return is_chat_message(record) ? "" : as_text(member(record, "id"));
    std::vector<std::string> parts;
    for (const query::JsonPath& path : id_paths_) {
      const std::vector<query::Node> nodes = path.select(record);
      if (nodes.size() != 1 || nodes[0].value->is_structured() || as_text(*nodes[0].value).empty()) {
        throw Error(fmt::format("this record has no single text or number at {}", path.text()),
                    "Check --id.");
      }
      parts.push_back(as_text(*nodes[0].value));
    }
    return fmt::to_string(fmt::join(parts, "-"));
  }

  void add_conversation(const Json& messages, const Json& record) {
    ImportedRun run = run_from_events(providers::events_from_messages(messages), redactor_);
    if (run.outcome.trajectory.steps.empty()) throw Error("this record has no user or assistant message");
    if (!has_reply(run.outcome.trajectory))
      run.outcome.error = "the log has no reply; if the record holds one, add its path with --messages";
    run.model = redactor_.redact(string_member(record, "model"));
    name_run(run, suite_, id_of(record), redactor_);
    runs_.push_back(std::move(run));
  }

  std::vector<query::JsonPath> message_paths_;
  std::vector<query::JsonPath> id_paths_;
  const std::string& suite_;
  const Redactor& redactor_;
  Json loose_messages_ = Json::array();
  std::vector<ImportedRun> runs_;
};

}  // namespace

std::vector<ImportedRun> read_message_log(std::string_view text, const ImportSource& source,
                                          const std::string& suite, const Redactor& redactor) {
  const std::string file = display_path(source.path);
  MessageLogReader reader(source.paths, suite, redactor);
  for_each_record(text, file, [&](const Json& record) { reader.add(record); });
  return at_location({file}, [&] { return std::move(reader).finish(); });
}

}  // namespace trodden::integrations
