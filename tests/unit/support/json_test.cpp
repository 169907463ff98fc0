#include "trodden/support/json.hpp"

#include "unit/catch.hpp"

using namespace trodden;

TEST_CASE("integers keep every digit") {
  const std::string text = R"([18446744073709551616,-99999999999999999999999,9007199254740993,1.5,"é\n"])";
  CHECK(to_text(parse_json(text)) == text);
  CHECK_FALSE(same_json(parse_json("18446744073709551616"), parse_json("18446744073709551617")));
  CHECK_FALSE(same_json(parse_json("-1"), parse_json("18446744073709551615")));
  CHECK_FALSE(same_json(parse_json("9007199254740993"), parse_json("9007199254740992.0")));
}

TEST_CASE("equality ignores key order and the spelling of a number") {
  CHECK(same_json(parse_json(R"({"a": 1, "b": [0]})"), parse_json(R"({"b": [-0.0], "a": 1.0})")));
  CHECK_FALSE(same_json(parse_json("[]"), parse_json("{}")));
  CHECK_FALSE(same_json(parse_json("1"), parse_json("1.5")));
  CHECK_FALSE(same_json(parse_json("1"), parse_json("true")));
}

TEST_CASE("bad JSON is refused with its place") {
  CHECK(mentions(error_of([] { parse_json("{\n  \"a\": ,\n}"); }), "line 2, column 8"));
  CHECK(mentions(error_of([] { parse_json(R"({"a": NaN})"); }), "NaN"));
  CHECK(mentions(error_of([] { parse_json(R"({"a": -Infinity})"); }), "Infinity"));
  CHECK(mentions(error_of([] { parse_json(std::string("{}\0x", 4)); }), "NUL"));
  CHECK(mentions(error_of([] { parse_json("```json\n{}"); }), "code fence"));
  CHECK(mentions(error_of([] { parse_json("{ // why\n}"); }), "no comments"));
  CHECK(mentions(error_of([] { parse_json("{'a': 1}"); }), "double quotes"));
  CHECK(mentions(error_of([] { parse_json("[1,\n]"); }), "Remove the comma"));
}

TEST_CASE("nesting is allowed up to the limit") {
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(try_parse_json(nested(max_json_depth)));
  CHECK(mentions(error_of([&] { parse_json(nested(max_json_depth + 1)); }), "256 levels"));
}

TEST_CASE("pretty text puts the leading keys first") {
  CHECK(to_pretty_text(parse_json(R"({"a": [], "format": 1, "b": [2]})"), {"format"}) ==
        "{\n  \"format\": 1,\n  \"a\": [],\n  \"b\": [\n    2\n  ]\n}\n");
}
