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

/// Adds `piece` to the string in `text`, which may still be null.
void append_text(Json& text, const Json& piece);
/// Copies the members that are not null, but for those named.
void copy_members(Json& into, const Json& from, std::initializer_list<std::string_view> except = {});
/// The value of a tool's arguments that were streamed as text.
Json streamed_arguments(const Json& text);
void note_stream_error(AssembledStream& stream, const Json& chunk);

/// The sum of the counts that are present, or nothing where none is.
std::optional<int64_t> token_sum(const Json& usage, std::initializer_list<std::string_view> keys);

}  // namespace trodden::providers
