#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/rows.hpp"

// Pieces of a page. Each function takes plain text, apart from `body`, and returns HTML.
namespace trodden::report::html {

/// The whole document. Its policy lets it load nothing, and run only its own script.
std::string page(std::string_view title, std::string_view body);

std::string_view class_of(Tone tone);
std::string spans(const Line& line);
/// Nothing for no lines.
std::string block(const Lines& lines);
std::string badge(std::string_view text, Tone tone);
std::string tile(std::string_view label, std::string_view value, std::string_view remark = "");
std::string command(std::string_view purpose, std::string_view text);
/// A strip with a box for each step of one side, as wide as the time it took where that is known.
std::string timeline(std::string_view label, const std::vector<Row>& rows, const Step* Row::*side);

}  // namespace trodden::report::html
