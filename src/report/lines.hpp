#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trodden/report/report.hpp"

// What a report says, before a format escapes and paints it.
namespace trodden::report {

/// `removed` and `added` are the words of a diff: without colour they get [-marks-]{+of their own+}.
enum class Tone { plain, quiet, strong, good, warning, bad, removed, added };
Tone tone_of(check::Verdict verdict);
Tone tone_of(compare::Severity severity);

struct Span {
  std::string text;
  Tone tone = Tone::plain;
};
using Line = std::vector<Span>;
using Lines = std::vector<Line>;

template <class Item>
void append(std::vector<Item>& items, std::vector<Item> more) {
  items.insert(items.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// Adds each line of `text` after `prefix`, or the first `limit` and how many were left out.
void add_text(Lines& lines, const Span& prefix, std::string_view text, Tone tone,
              size_t limit = std::string::npos);
/// With spaces up to a width in terminal columns.
std::string padded(std::string_view text, size_t width);
/// Keeps the first `limit` characters of the line.
void cut_to(Line& line, size_t limit);
/// Keeps the first `limit` characters of each span.
void shorten(Lines& lines, size_t limit);

/// Safe for a terminal and a CI log.
std::string paint(const Lines& lines, bool colour);

}  // namespace trodden::report
