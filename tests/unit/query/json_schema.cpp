#include "trodden/query/json_schema.hpp"

#include "trodden/support/files.hpp"
#include "trodden/support/text.hpp"
#include "unit/catch.hpp"

using namespace trodden;
using namespace trodden::query;

namespace {

std::string violations(const std::string& schema, const std::string& instance) {
  std::string text;
  for (const SchemaViolation& each : JsonSchema(parse_json(schema)).validate(parse_json(instance))) {
    text += each.path + " " + each.message + "\n";
  }
  return text;
}

std::string refusal(const std::string& schema) {
  return error_of([&] { violations(schema, "1"); });
}

/// Returns how many tests ran. Only a schema that needs the suite's own server may be refused.
size_t run_official_group(const Json& group, const std::string& dialect) {
  Json schema = group.at("schema");
  if (schema.is_object()) schema.emplace("$schema", dialect);
  const std::string refused = error_of([&] { JsonSchema{schema}; });
  if (!refused.empty()) {
    CHECK(mentions(refused, "unsupported"));
    CHECK(mentions(to_text(schema), "localhost:1234"));
    return 0;
  }
  for (const Json& test : group.at("tests")) {
    INFO(string_member(test, "description"));
    CHECK(JsonSchema(schema).validate(test.at("data")).empty() == test.at("valid").get<bool>());
  }
  return group.at("tests").size();
}

size_t run_official_tests(const fs::path& folder, const std::string& dialect) {
  size_t count = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (!file.is_regular_file()) continue;
    for (const Json& group : parse_json(read_file(file.path()))) {
      INFO(file.path().string() << ": " << string_member(group, "description"));
      count += run_official_group(group, dialect);
    }
  }
  return count;
}

}  // namespace

TEST_CASE("a violation says where, and what was wanted") {
  const std::string schema = R"({"required":["id"],"additionalProperties":false,
      "properties":{"lines":{"items":{"type":"integer","minimum":1}},"state":{"enum":["open"]}}})";
  CHECK(violations(schema, R"({"lines":[1,0,"2"],"state":"shut","x y":1})") ==
        "$ must have the property 'id'\n"
        "$.lines[1] must be at least 1, not 0\n"
        "$.lines[2] must be of type integer, not string\n"
        "$.state must be one of [\"open\"], not \"shut\"\n"
        "$['x y'] is not allowed\n");
}

TEST_CASE("schema numbers are exact") {
  CHECK(violations(R"({"multipleOf":0.01})", "19.99").empty());
  CHECK_FALSE(violations(R"({"multipleOf":0.01})", "19.991").empty());
  CHECK(violations(R"({"type":"integer","multipleOf":3})", "99999999999999999999999").empty());
  CHECK_FALSE(violations(R"({"maximum":9007199254740992})", "9007199254740993").empty());
  CHECK_FALSE(violations(R"({"uniqueItems":true})", R"([{"a":1},{"a":1.0}])").empty());
}

TEST_CASE("a schema that names no draft may use the keywords of either") {
  CHECK_FALSE(violations(R"({"items":[true],"additionalItems":false})", "[1,2]").empty());
  CHECK_FALSE(violations(R"({"prefixItems":[true],"items":false})", "[1,2]").empty());
  CHECK_FALSE(violations(R"({"$ref":"#/definitions/a","definitions":{"a":true},"maximum":0})", "1").empty());
}

TEST_CASE("a schema's pattern may name a code point as JavaScript does") {
  CHECK(violations(R"({"pattern":"^\\u00e9\\\\u0041$"})", R"("é\\u0041")").empty());
}

TEST_CASE("a schema is refused with the cause") {
  CHECK(mentions(refusal(R"({"properties":{"a":{"type":"str"}}})"), "'type' must be null, boolean"));
  CHECK(mentions(refusal(R"({"required":true})"), "'required' must be a list of names, not true"));
  CHECK(mentions(refusal(R"({"$ref":"#/$defs/a"})"), "'#/$defs/a' refers to nothing"));
  CHECK(mentions(refusal(R"({"$ref":"address.json"})"), "remote reference 'address.json'"));
  CHECK(mentions(refusal(R"({"$schema":"http://json-schema.org/draft-04/schema#"})"), "draft-04"));
  CHECK(mentions(refusal(R"({"$recursiveRef":"#"})"), "'$recursiveRef'"));
  CHECK(mentions(refusal(R"({"pattern":"("})"), "invalid regular expression"));
  CHECK(mentions(refusal("[]"), "must be an object"));
}

TEST_CASE("a mistyped keyword is refused, and any other unknown one is ignored") {
  CHECK(mentions(refusal(R"({"requird":["a"]})"), "Did you mean 'required'?"));
  CHECK(mentions(refusal(R"({"items":{"min_length":1}})"), "Did you mean 'minLength'?"));
  CHECK(mentions(refusal(R"({"porperties":{}})"), "Did you mean 'properties'?"));
  CHECK(mentions(refusal(R"({"Type":"string"})"), "Did you mean 'type'?"));
  CHECK(refusal(R"({"title":"a","id":"b","format":"c","x-order":1,"properties":{"item":true}})").empty());
}

TEST_CASE("a schema's depth and work are bounded") {
  CHECK(mentions(refusal(R"({"$ref":"#"})"), "levels deep"));
  Json doubling = {{"$ref", "#/$defs/60"}, {"$defs", {{"0", true}}}};
  for (int i = 1; i <= 60; ++i) {
    const Json previous = {{"$ref", "#/$defs/" + std::to_string(i - 1)}};
    doubling["$defs"][std::to_string(i)]["allOf"] = Json::array({previous, previous});
  }
  CHECK(mentions(refusal(to_text(doubling)), "too much work"));
  CHECK(violations(R"({"items":{"$ref":"#"}})", std::string(255, '[') + std::string(255, ']')).empty());
}

TEST_CASE("JSON Schema passes the required tests of the official suite") {
  const fs::path suite = "/usr/share/perl5/auto/share/dist/Test-JSON-Schema-Acceptance/tests";
  if (!fs::exists(suite)) {
    WARN("skipped: libtest-json-schema-acceptance-perl is not installed");
    return;
  }
  CHECK(run_official_tests(suite / "draft7", "http://json-schema.org/draft-07/schema#") >= 840);
  CHECK(run_official_tests(suite / "draft2020-12", "https://json-schema.org/draft/2020-12/schema") >= 1131);
}
