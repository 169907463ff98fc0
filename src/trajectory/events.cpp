#include "trodden/trajectory/events.hpp"

#include <cctype>

#include "trodden/support/digest.hpp"
#include "trodden/support/names.hpp"
#include "trodden/support/text.hpp"

namespace trodden {
namespace {

constexpr Names<EventType, 13> event_type_names{
    "tool_call", "tool_result", "llm_call", "llm_exchange", "message", "reasoning", "handoff",
    "route",     "guardrail",   "output",   "error",        "start",   "end"};

constexpr size_t longest_slug = 32;

void append_slug(const Json& value, std::string& slug) {
  if (value.is_structured()) {
    for (auto item = value.begin(); item != value.end() && slug.size() < longest_slug; ++item) {
      append_slug(*item, slug);
    }
    return;
  }
  for (const char c : ascii_lower(as_text(value).substr(0, 4 * longest_slug)) + ' ') {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      slug += c;
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
}

}  // namespace

Error too_many_steps() {
  return Error("the case has more than the limit of 100,000 steps",
               "Look for a loop in the agent, or split the case.");
}

std::string_view name_of(EventType type) { return event_type_names.of(type); }

std::optional<EventType> event_type_named(std::string_view name) { return event_type_names.find(name); }

std::optional<EventType> event_type_of(const Json& value) {
  const Json& type = member(value, "type");
  if (!type.is_string()) return std::nullopt;
  return event_type_named(type.get_ref<const std::string&>());
}

std::string derived_case_id(const Json& input) {
  std::string slug;
  append_slug(input, slug);
  if (slug.size() > longest_slug) slug.resize(slug.rfind('-', longest_slug) + 1);
  return slug + digest(to_text(input), 8);
}

}  // namespace trodden
