#include "trodden/report/escape.hpp"

#include <rapidcheck.h>

#include "trodden/support/json.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"
#include "unit/catch.hpp"

namespace trodden::report {
namespace {

std::string awkward_text() {
  const std::vector<std::string> pieces = {"#", ":", "[",  "vso",  " ",    "\n",   "\r",     "\\",
                                           "`", "<", "\"", "\x1b", "\xff", "\x9b", "\u00a0", "\u009b"};
  std::string text;
  for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))) {
    text += piece;
  }
  return text;
}

}  // namespace

TEST_CASE("log text disarms the commands of CI runners, and leaves other text alone") {
  CHECK(log_text("a\n  ::error::x") == "a\n  \\u003a:error::x");
  CHECK(log_text("\u00a0::error::x") == "\u00a0\\u003a:error::x");
  CHECK(log_text("a ##[error] ###vso[x]") == "a \\u0023#[error] #\\u0023#vso[x]");
  CHECK(log_text("std::map\n## Title [1]\n") == "std::map\n## Title [1]\n");
}

TEST_CASE("no text keeps a command or a control character") {
  CHECK(rc::check([] {
    const std::string text = awkward_text();
    for (const std::string& shown : {log_text(text), markup_text(text)}) {
      RC_ASSERT(is_valid_utf8(shown));
      for (const char* banned : {"##[", "##vso[", "\x1b", "\r", "\u009b"})
        RC_ASSERT(!contains(shown, banned));
      for (const std::string_view line : split(shown, '\n')) RC_ASSERT(!trim(line).starts_with("::"));
    }
  }));
}

TEST_CASE("JSON keeps its value as log text") {
  CHECK(rc::check([] {
    const Json value = valid_utf8(awkward_text());
    RC_ASSERT(same_json(parse_json(log_text(to_text(value))), value));
  }));
}

TEST_CASE("markup text holds only what XML allows") {
  CHECK(markup_text("<a b=\"c\">&'") == "&lt;a b=&quot;c&quot;&gt;&amp;&#39;");
  CHECK(markup_text(std::string("\0\xEF\xBF\xBF\xff", 5)) == "\\u0000\\uffff\uFFFD");
}

TEST_CASE("Markdown code cannot be closed from inside") {
  CHECK(markdown_code("a\n`b``") == "``` a\\n`b`` ```");
  CHECK(markdown_block("````\n", "text") == "`````text\n````\n`````\n");
}

}  // namespace trodden::report
