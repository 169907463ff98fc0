#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trodden/trajectory/trajectory.hpp"

namespace trodden::providers {

/// One piece of a conversation, whichever API carried it.
struct Part {
  enum class Kind { system, user, assistant, reasoning, tool_call, tool_result };
  Kind kind = Kind::user;
  Json value;        ///< The text, the arguments or the result, as sent.
  std::string id;    ///< Of the tool call; may be empty.
  std::string name;  ///< Of the tool; may be empty in a result.
  bool failed = false;
};
using Parts = std::vector<Part>;

/// What a model answered.
struct ModelTurn {
  std::string model;  ///< Empty where the reply does not say.
  Parts parts;
  Usage usage;
  std::string finish_reason;  ///< As the provider spells it.
};

/// A streamed reply, put together as it would have come whole.
struct AssembledStream {
  Json response = Json::object();
  bool complete = false;
  std::optional<std::string> error;  ///< Sent inside the stream.
};

enum class Framing { data_lines, data_lines_then_done, named_events, binary_frames };

/// A chat API. The readers pass over what they do not know, and may throw Error or Json::exception on
/// a value of the wrong type.
struct WireFormat {
  std::string_view name;              ///< As recordings store it.
  std::string_view conversation_key;  ///< The request's list of messages.
  std::string_view reply_key;         ///< A member that every reply has.
  Framing framing;
  void (*read_message)(const Json& message, Parts& parts);
  ModelTurn (*read_reply)(const Json& response);
  AssembledStream (*assemble)(const std::vector<Json>& chunks);
  /// The reverse of `assemble`.
  std::vector<Json> (*chunks_of)(const Json& response);
  /// Whether a client may stop reading after this chunk.
  bool (*is_last)(const Json& chunk) = [](const Json&) { return false; };
  /// Merges messages that a client stored chunk by chunk, so that equal histories compare equal. May be null.
  void (*join_chunks)(Json& messages) = nullptr;
};

/// Null for a name that is no format's.
const WireFormat* format_named(std::string_view name);
/// The format of a request body sent to this provider. Throws Error on an unknown provider.
const WireFormat& format_of(std::string_view provider, const Json& request);

/// Throws Error where `response` is no reply in this format.
ModelTurn read_turn(const WireFormat& format, const Json& response);
/// Throws Error on a damaged chunk.
AssembledStream assemble_stream(const WireFormat& format, const std::vector<Json>& chunks);
/// What a provider's error body says.
std::string error_message(const Json& body);

}  // namespace trodden::providers
