#include "trodden/providers/wire_format.hpp"

#include <fmt/format.h>

#include "providers/wire_parts.hpp"
#include "trodden/providers/formats/anthropic.hpp"
#include "trodden/providers/formats/bedrock.hpp"
#include "trodden/providers/formats/gemini.hpp"
#include "trodden/providers/formats/openai_chat.hpp"
#include "trodden/providers/formats/openai_responses.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::providers {
namespace {

Error not_in_format(const WireFormat& format, std::string_view detail) {
  return Error(fmt::format("the reply is not in the {} format: {}", format.name, abbreviated(detail, 200)));
}

}  // namespace

const WireFormat* format_named(std::string_view name) {
  for (const WireFormat* format :
       {&openai_chat_format, &openai_responses_format, &anthropic_format, &gemini_format, &bedrock_format}) {
    if (format->name == name) return format;
  }
  return nullptr;
}

const WireFormat& format_of(std::string_view provider, const Json& request) {
  if (provider == "openai" || provider == "azure") {
    return request.contains("messages") ? openai_chat_format : openai_responses_format;
  }
  if (provider == "anthropic" || request.contains("anthropic_version")) return anthropic_format;
  if (provider == "gemini" || provider == "vertex") {
    return request.contains("messages") ? anthropic_format : gemini_format;
  }
  if (provider == "bedrock") return bedrock_format;
  throw Error(fmt::format("'{}' is not a provider", abbreviated(provider, 60)),
              "Use openai, azure, anthropic, gemini, vertex or bedrock.");
}

ModelTurn read_turn(const WireFormat& format, const Json& response) {
  // Gemini answers a blocked prompt with feedback alone.
  if (member(response, format.reply_key).is_null() && !response.contains("promptFeedback")) {
    throw not_in_format(format, error_message(response));
  }
  try {
    return format.read_reply(response);
  } catch (const Json::exception& mismatch) {
    throw not_in_format(format, mismatch.what());
  }
}

AssembledStream assemble_stream(const WireFormat& format, const std::vector<Json>& chunks) {
  try {
    return format.assemble(chunks);
  } catch (const Json::exception& mismatch) {
    throw not_in_format(format, mismatch.what());
  }
}

std::string error_message(const Json& body) {
  const Json& error = member(body, "error");
  for (const Json* text : {&member(error, "message"), &error, &member(body, "message")}) {
    if (text->is_string()) return as_text(*text);
  }
  return as_text(body);
}

}  // namespace trodden::providers
