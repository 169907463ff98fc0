#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "trodden/providers/wire_format.hpp"

// What the decoders share.
namespace trodden::providers {

/// The member if it is an array, else an empty one.
const Json::array_t& items_of(const Json& object, std::string_view key);
/// The first of an array member, or null.
const Json& first_of(const Json& object, std::string_view key);

/// The text of a string, or of a list of blocks.
std::string text_of_content(const Json& content);
/// Blank text adds nothing.
void add_text(Parts& parts, Part::Kind kind, std::string text);
Part::Kind kind_of_role(std::string_view role);

/// Adds an item of a type that the reader does not know, as a call that holds its content.
void add_unknown(Parts& parts, std::string type, const Json& item);
/// Adds an image, sound or video that the model made. Its bytes differ every time, so only its type is kept.
void add_media(Parts& parts, const std::string& type);
/// Adds each of the model's typed blocks that is neither text, reasoning nor a citation.
void add_other_blocks(Parts& parts, const Json& content);
/// Adds the calls of a later choice that `parts` lacks, since the agent may run any choice. Its text is added
/// only where `parts` has none.
void add_alternative(Parts& parts, Parts alternative);
/// An item without its type, status, ids and signatures, which say nothing of what it does.
Json without_bookkeeping(Json item);

/// A call's arguments, which belong under `key`. Where that holds nothing, they are what else the call holds,
/// since a call with no arguments would pass whatever they became.
Json arguments_under(const Json& call, std::string_view key);

/// Whether the value of an `error` member holds one. Some servers write every member, empty.
bool is_error_value(const Json& error);
/// Whether a result is marked as failed by a flag, a status or an `error`.
bool is_marked_failed(const Json& result);
/// The same for a provider's own tool, whose output may also give it away by an exit code or a type.
bool built_in_failed(const Json& result);
/// For a reply whose member `key` holds nothing that can be read.
ProviderError unreadable_reply(std::string_view key);

/// Adds `piece` to the string in `text`, which may still be null.
void append_text(Json& text, const Json& piece);
/// Copies the members that are not null, but for those named.
void copy_members(Json& into, const Json& from, std::initializer_list<std::string_view> except = {});
/// The value of a tool's arguments that were streamed as text.
Json streamed_arguments(const Json& text);
/// Text and lists are appended. A role, id, type or name is kept from the first delta that has it.
void merge_delta(Json& whole, const Json& delta);

/// The sum of the counts that are present, or nothing where none is.
std::optional<int64_t> token_sum(const Json& usage, std::initializer_list<std::string_view> keys);

}  // namespace trodden::providers
