#include "trodden/providers/provider_error.hpp"

#include "providers/wire_parts.hpp"
#include "trodden/support/regex.hpp"

namespace trodden::providers {

Json error_within(const Json& body) {
  if (const Json& error = member(body, "error"); is_error_value(error)) return error;
  if (string_member(body, "type") == "error") return body;
  // OpenRouter puts it in a choice, the Responses API in an event's response, and Gemini in an interaction.
  for (const Json* inner :
       {&first_of(body, "choices"), &member(body, "response"), &member(body, "interaction")}) {
    if (Json error = inner->is_object() ? error_within(*inner) : Json(); !error.is_null()) return error;
  }
  if (body.is_object() && body.size() == 1 && body.begin().key().ends_with("Exception")) {
    return {{"type", body.begin().key()},
            {"message", body.begin().key() + ": " + error_message(body.front())}};
  }
  if (string_member(body, "status") != "failed" && string_member(body, "finish_reason") != "error")
    return nullptr;
  return first_of(body, "errors").is_null() ? Json("the model failed") : first_of(body, "errors");
}

ProviderError classify_error(const Json& error) {
  static const Regex unauthorized("(?i)authenticat|permission|api_key");
  static const Regex over_quota("(?i)rate_limit|quota|throttl|exhausted");
  static const Regex bad_request(
      "(?i)invalid|validation|bad_?request|too_large|context_length|content_filter|policy");
  std::string kind;
  for (const char* key : {"status_code", "code", "status", "type"}) {
    const Json& value = member(error, key);
    if (value.is_number_integer() && value >= 400 && value < 600)
      return {value.get<int>(), error_message(error)};
    kind += as_text(value) + ' ';
  }
  if (unauthorized.found_in(kind)) return {401, error_message(error)};
  if (over_quota.found_in(kind)) return {429, error_message(error)};
  return {bad_request.found_in(kind) ? 400 : 500, error_message(error)};
}

std::string error_message(const Json& body) {
  const Json& error = member(body, "error");
  for (const Json* text : {&member(error, "message"), &error, &member(body, "message")}) {
    if (text->is_string()) return as_text(*text);
  }
  return as_text(body);
}

}  // namespace trodden::providers
