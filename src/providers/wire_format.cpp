#include "trodden/providers/wire_format.hpp"

#include <fmt/format.h>

#include <array>

#include "providers/wire_parts.hpp"
#include "trodden/providers/formats/anthropic.hpp"
#include "trodden/providers/formats/bedrock.hpp"
#include "trodden/providers/formats/gemini.hpp"
#include "trodden/providers/formats/gemini_interactions.hpp"
#include "trodden/providers/formats/openai_chat.hpp"
#include "trodden/providers/formats/openai_responses.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::providers {
namespace {

constexpr std::array formats{&openai_chat_format, &openai_responses_format,    &anthropic_format,
                             &gemini_format,      &gemini_interactions_format, &bedrock_format};

Error not_in_format(const WireFormat& format, std::string_view detail) {
  return Error(fmt::format("the reply is not in the {} format: {}", format.name, abbreviated(detail, 200)));
}

bool is_unfinished(const Json& response) {
  return is_one_of(string_member(response, "status"), {"queued", "in_progress"});
}

}  // namespace

const WireFormat* format_named(std::string_view name) {
  for (const WireFormat* format : formats) {
    if (format->name == name) return format;
  }
  return nullptr;
}

const WireFormat* format_at(std::string_view path, const Json& body) {
  std::string plain = replace_all(percent_decoded(path), "//", "/");
  while (plain.ends_with('/')) plain.pop_back();
  for (const WireFormat* format : formats) {
    if (format->serves(plain, body)) return format;
  }
  return nullptr;
}

const WireFormat& format_of(std::string_view provider, const Json& request) {
  if (provider == "openai" || provider == "azure") {
    return request.contains("messages") ? openai_chat_format : openai_responses_format;
  }
  if (provider == "anthropic" || request.contains("anthropic_version")) return anthropic_format;
  if (provider == "gemini" || provider == "vertex") {
    if (request.contains("input")) return gemini_interactions_format;
    return request.contains("messages") ? anthropic_format : gemini_format;
  }
  if (provider == "bedrock") return bedrock_format;
  throw Error(fmt::format("'{}' is not a provider", abbreviated(provider, 60)),
              "Use openai, azure, anthropic, gemini, vertex or bedrock.");
}

ModelTurn read_turn(const WireFormat& format, const Json& response) {
  if (const Json error = error_within(response); !error.is_null()) return {.error = classify_error(error)};
  if (is_unfinished(response)) return {.pending = true};
  // Gemini answers a blocked prompt with feedback alone.
  if (member(response, format.reply_key).is_null() && !response.contains("promptFeedback")) {
    throw not_in_format(format, error_message(response));
  }
  try {
    ModelTurn turn = format.read_reply(response);
    // Gemini and Bedrock refuse a malformed tool call with a finish reason, where others answer 400.
    if (contains(ascii_lower(turn.finish_reason), "malformed")) turn.error = {400, turn.finish_reason};
    const Json& output = member(response, format.reply_key);
    const bool is_unread =
        !output.is_array() && !output.empty() && turn.parts.empty() && turn.finish_reason.empty();
    if (is_unread) turn.error = unreadable_reply(format.reply_key);
    return turn;
  } catch (const Json::exception& mismatch) {
    throw not_in_format(format, mismatch.what());
  }
}

AssembledStream assemble_stream(const WireFormat& format, const std::vector<Json>& chunks) {
  for (const Json& chunk : chunks) {
    if (!chunk.is_object() && !chunk.is_null()) throw not_in_format(format, as_text(chunk));
    if (Json error = error_within(chunk); !error.is_null())
      return {Json::object({{"error", std::move(error)}}), true};
  }
  try {
    AssembledStream stream = format.assemble(chunks);
    // Some servers end with [DONE] alone, which leaves the status of the first event. Nobody will poll for
    // it.
    if (is_unfinished(stream.response)) stream.response.erase("status");
    return stream;
  } catch (const Json::exception& mismatch) {
    throw not_in_format(format, mismatch.what());
  }
}

}  // namespace trodden::providers
