#pragma once

#include <string_view>

#include "capture/replay/segments.hpp"

// Which ids a replay may exchange. It is stricter than comparing, because a wrong exchange replays an answer
// to a question that was never asked. `key` is the one that a segment's text is under.
namespace trodden::capture {

constexpr size_t shortest_unmistakable_id = 4;

/// A short word such as "7" is an id only where it is called one; elsewhere it is a quantity.
bool could_be_id(const Segment& segment, std::string_view key);
/// Whether the segment means the id that it spells. An amount may equal one, so a number must be called an
/// id.
bool can_be_renamed(const Segment& segment, std::string_view key);
/// Whether the two look random, or are called ids and differ as ids do.
bool are_ids(const Segment& was, const Segment& now, std::string_view key);

}  // namespace trodden::capture
