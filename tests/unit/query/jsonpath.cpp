#include "trodden/query/jsonpath.hpp"

#include "trodden/support/environment.hpp"
#include "trodden/support/files.hpp"
#include "unit/catch.hpp"

using namespace trodden;
using namespace trodden::query;

namespace {

Json values_at(const JsonPath& path, const Json& document) {
  Json values = Json::array();
  for (const Node& node : path.select(document)) values.push_back(*node.value);
  return values;
}

std::string selected(const std::string& query, const std::string& document) {
  return to_text(values_at(JsonPath(query), parse_json(document)));
}

}  // namespace

TEST_CASE("JSONPath selects by name, index, slice and descent") {
  const std::string order = R"({"id":7,"items":[{"id":1},{"id":2},{"id":3}],"unit price":5})";
  CHECK(selected("$.id", order) == "[7]");
  CHECK(selected("$['unit price', \"id\"]", order) == "[5,7]");
  CHECK(selected("$.items[-1].id", order) == "[3]");
  CHECK(selected("$.items[::-2].id", order) == "[3,1]");
  CHECK(selected("$.items[1:].*", order) == "[2,3]");
  CHECK(selected("$..id", order) == "[7,1,2,3]");
  CHECK(selected("$.items[3]", order) == "[]");
  CHECK(selected("$.id.x[0]", order) == "[]");
}

TEST_CASE("JSONPath filters compare, combine and call functions") {
  const std::string rows = R"([{"n":1,"s":"ab"},{"n":2.0,"s":"b"},{"n":"3"},{"n":null}])";
  CHECK(selected("$[?@.n >= 2].s", rows) == R"(["b"])");
  CHECK(selected("$[?!@.s && @.n != null].n", rows) == R"(["3"])");
  CHECK(selected("$[?length(@.s) == 2 || count(@.*) == 9].n", rows) == "[1]");
  CHECK(selected("$[?match(@.s, 'b')].s", rows) == R"(["b"])");
  CHECK(selected("$[?search(@.s, 'b')].s", rows) == R"(["ab","b"])");
  CHECK(selected("$[?match(@.s, 'a)(b')]", rows) == "[]");
}

TEST_CASE("JSONPath orders large integers exactly") {
  CHECK(selected("$[?@ > 9007199254740992]", "[9007199254740992,9007199254740993]") == "[9007199254740993]");
  CHECK(selected("$[?@ < -99999999999999999998]", "[-99999999999999999999,-99999999999999999998]") ==
        "[-99999999999999999999]");
}

TEST_CASE("an invalid JSONPath is refused with its position") {
  CHECK(mentions(error_of([] { JsonPath("$.items[0"); }), "expected ']' at character 10"));
  for (const char* query :
       {"", "a.b", "$.", "$.a-b", "$[01]", "$['a]", "$[?1]", "$[?@.* == 1]", "$[?f(@)]"}) {
    CHECK(mentions(error_of([&] { JsonPath{query}; }), "invalid JSONPath"));
  }
}

TEST_CASE("the text of a path selects the node that it came from") {
  const Json document = parse_json(R"({"a":{"it's":[{"\"\\":1,"\\":2,"":3,"9":4,"\n\u0000":5,"é":6}]}})");
  const std::vector<Node> nodes = JsonPath("$..*").select(document);
  REQUIRE(nodes.size() == 9);
  for (const Node& node : nodes)
    CHECK(JsonPath(path_text(node.path)).select(document).at(0).value == node.value);
  CHECK(path_text({"items", size_t{0}, "unit price"}) == "$.items[0]['unit price']");
}

TEST_CASE("a rule's path is a query or one argument's name") {
  CHECK(JsonPath::from_rule("body").text() == "$.body");
  CHECK(JsonPath::from_rule("request-id").text() == "$['request-id']");
  CHECK(JsonPath::from_rule("$filter").text() == "$['$filter']");
  CHECK(JsonPath::from_rule("$..id").text() == "$..id");
}

TEST_CASE("JSONPath bounds its depth and its work") {
  CHECK(mentions(error_of([] { JsonPath("$[?" + std::string(100'000, '(')); }), "levels deep"));
  const std::string deep = std::string(200, '[') + std::string(200, ']');
  CHECK(mentions(error_of([&] { selected("$..*..*..*..*..*", deep); }), "too much work"));
}

TEST_CASE("JSONPath passes the compliance test suite") {
  const std::optional<std::string> data = environment_variable("TRODDEN_DATA");
  if (!data) {
    WARN("skipped: TRODDEN_DATA is not set");
    return;
  }
  const Json suite = parse_json(read_file(fs::path(*data) / "jsonpath-cts.json"));
  REQUIRE(suite.at("tests").size() >= 703);
  for (const Json& test : suite.at("tests")) {
    const std::string query = string_member(test, "selector");
    INFO(string_member(test, "name") << ": " << query);
    if (test.contains("invalid_selector")) {
      CHECK_THROWS_AS(JsonPath(query), Error);
      continue;
    }
    const Json values = values_at(JsonPath(query), test.at("document"));
    const Json allowed = test.contains("result") ? Json::array({test.at("result")}) : test.at("results");
    CHECK(
        std::any_of(allowed.begin(), allowed.end(), [&](const Json& one) { return same_json(one, values); }));
  }
}
