#include "trodden/trajectory/logged_calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "trajectory/escapes.hpp"
#include "trajectory/event_fields.hpp"
#include "trodden/support/embedded_json.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden {
namespace {

/// Each enclosing call is parsed again, so the limit keeps the search linear.
constexpr size_t deepest_logged_call = 16;

/// The objects that have one of `types` as a member of their own.
std::vector<std::string_view> objects_around(std::string_view text, const std::vector<TextSpan>& types) {
  struct Open {
    size_t begin = 0;
    bool is_call = false;
  };
  std::vector<Open> open;
  std::vector<std::string_view> found;
  auto type = types.begin();
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (type != types.end() && type->begin <= at) {
      if (!open.empty() && quote == 0) open.back().is_call = true;
      ++type;
    }
    if (quote != 0) {
      if (c == quote) quote = 0;
      if (c == '\\') ++at;
    } else if (c == '{') {
      open.push_back({at});
    } else if (!open.empty() && (c == '"' || c == '\'')) {
      quote = c;
    } else if (!open.empty() && c == '}') {
      if (open.back().is_call && open.size() <= deepest_logged_call)
        found.push_back(text.substr(open.back().begin, at + 1 - open.back().begin));
      open.pop_back();
    }
  }
  return found;
}

/// A structured logger puts its message in a string, so the event is then under a layer of escapes.
std::string with_strings_opened(std::string_view line) {
  std::string contents;
  for (size_t quote = line.find("{\\"); quote != line.npos;) {
    size_t end = quote;
    while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
    contents += without_escapes(line.substr(quote, end - quote)) + ' ';
    quote = line.find("{\\", end);
  }
  return contents;
}

Step logged_step(Json event, const Redactor& redactor) {
  Step named{.name = redactor.redact(string_member(event, "name"))};
  event["type"] = "tool_call";
  try {
    Step step = EventFields(std::move(event), redactor).take_step();
    if (!step.args.empty()) named.args = std::move(step.args);
  } catch (const Error&) {
    // A log need not keep to the protocol, and the name is enough to look for the call.
    named.args = nullptr;
  }
  return named;
}

bool agree_on_shared_arguments(const Json& logged, const Json& read) {
  if (!logged.is_object() || !read.is_object()) return logged.is_null() || read.is_null() || logged == read;
  for (const auto& [name, value] : logged.get_ref<const Json::object_t&>()) {
    if (read.contains(name) && !same_json(value, read[name])) return false;
  }
  return true;
}

}  // namespace

std::vector<Step> calls_in_log(std::string_view line, const Redactor& redactor) {
  if (!contains(line, "type")) return {};
  // A type such as "toolCall" is unknown, which makes its whole line a log.
  static const Regex type_member(R"((["'])type\1[ \t]*+:[ \t]*+\1(?i:tool[_ -]?call)\1)");
  const std::vector<TextSpan> types = type_member.find_all(line);
  if (types.empty()) {
    const std::string inner = with_strings_opened(line);
    return inner.size() < line.size() ? calls_in_log(inner, redactor) : std::vector<Step>();
  }
  const std::vector<std::string_view> objects = objects_around(line, types);
  std::vector<Step> calls(objects.empty() ? 1 : 0);
  std::set<std::string_view> seen;
  for (const std::string_view object : objects) {
    if (!seen.insert(object).second) continue;
    std::optional<Json> event = embedded_json(object);
    if (!event) calls.emplace_back();
    if (event && event->contains("name")) calls.push_back(logged_step(std::move(*event), redactor));
  }
  return calls;
}

const Step* first_unread_call(const std::vector<Step>& logged, const std::vector<Step>& read) {
  if (logged.empty()) return nullptr;
  std::map<std::string, std::map<std::string, const Json*>> arguments_by_tool;
  for (const Step& step : read) {
    if (step.kind != StepKind::tool_call) continue;
    for (const std::string& name : {step.name, step.full_name(), std::string()})
      arguments_by_tool[name].emplace(to_text(step.args), &step.args);
  }
  const auto unread = std::ranges::find_if_not(logged, [&](const Step& call) {
    const auto& arguments = arguments_by_tool[call.name];
    return arguments.contains(to_text(call.args)) || std::ranges::any_of(arguments, [&](const auto& entry) {
             return agree_on_shared_arguments(call.args, *entry.second);
           });
  });
  return unread == logged.end() ? nullptr : &*unread;
}

Error unread_call_error(const Step& logged) {
  const std::string call =
      logged.name.empty() ? "a tool_call" : "a tool_call of " + abbreviated(logged.name, 60);
  return Error(fmt::format("{} is inside a line of the log, and was not read as an event", call),
               "Print each event as one line of JSON and nothing else, or append it to the file named by "
               "TRODDEN_EVENTS. If the line only quotes a call, log it to stderr.");
}

}  // namespace trodden
