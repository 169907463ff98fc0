#include "trodden/support/text.hpp"

#include "trodden/support/regex.hpp"
#include "trodden/support/unicode.hpp"
#include "unit/catch.hpp"

using namespace trodden;

TEST_CASE("the nearest name covers slips and short forms") {
  CHECK(nearest_name("comand", {"env", "command", "worker"}) == "command");
  CHECK(nearest_name("timeout", {"stdin", "command", "timeout_seconds"}) == "timeout_seconds");
}

TEST_CASE("only two stars cross folders") {
  CHECK(path_glob_matches("src/**", "src/a/b.py"));
  CHECK(path_glob_matches("**/*.py", "b.py"));
  CHECK(path_glob_matches("src/**/b.py", "src/x/y/b.py"));
  CHECK_FALSE(path_glob_matches("src/*.py", "src/a/b.py"));
  CHECK_FALSE(path_glob_matches("src/**", "other/src/b.py"));
}

TEST_CASE("a shell word is quoted only where it must be") {
  CHECK(shell_quote("support/refund") == "support/refund");
  CHECK(shell_quote("it's $x") == R"('it'\''s $x')");
  CHECK(shell_quote("") == "''");
}

TEST_CASE("printable text cannot steer a terminal") {
  CHECK(printable("a\x1b[2J\r\n\xc2\x9b\xff") == "a\\u001b[2J\\r\\n\\u009b\uFFFD");
  CHECK(printable("a\nb", LineBreaks::keep) == "a\nb");
}

TEST_CASE("text is measured and cut by character") {
  CHECK(normalized("Jose\u0301") == "Jos\u00e9");
  CHECK(display_width("返金a") == 5);
  CHECK(abbreviated("返金は承認", 3) == "返金…");
  CHECK(abbreviated("返金は", 3) == "返金は");
}

TEST_CASE("a regular expression replaces each match, also in invalid text") {
  CHECK(Regex(R"(\d*)").replace("a12\xff"
                                "b3",
                                "$1") ==
        "a$1\xff"
        "b$1");
  CHECK_FALSE(Regex("^ls$").found_in("ls\n"));
  CHECK(mentions(error_of([] { Regex("("); }), "invalid regular expression"));
}

TEST_CASE("a runaway match is an error and never a miss") {
  const std::string text = std::string(64, 'a') + "!";
  CHECK(mentions(error_of([&] { Regex("^(a+)+$").found_in(text); }), "cannot match"));
}
