#pragma once

#include <string>
#include <string_view>

// Each function takes any bytes, and gives text that its medium shows and never acts on.
namespace trodden::report {

/// For a terminal or a CI log: no escape sequence, and no command to the runner, such as `::error::` or
/// `##vso[`. Line breaks stay. The escapes are JSON's, so JSON text keeps its value.
std::string log_text(std::string_view text);

/// For HTML and XML, in an element or a quoted attribute.
std::string markup_text(std::string_view text);

/// Code is the one place in Markdown where GitHub makes no mention, link or image of the text.
std::string markdown_code(std::string_view text);
std::string markdown_block(std::string_view text, std::string_view language);

}  // namespace trodden::report
