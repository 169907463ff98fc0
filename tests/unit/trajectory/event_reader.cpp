#include <vector>

#include "trodden/trajectory/events.hpp"
#include "unit/catch.hpp"

using namespace trodden;

namespace {

struct Reading {
  std::vector<std::string> types;
  std::string log;
  std::vector<std::string> damage;
};

Reading read_in_pieces(std::string_view text, size_t piece = 65536,
                       EventReader::Source source = EventReader::Source::standard_output) {
  Reading reading;
  const Redactor redactor({}, {});
  EventReader reader(
      source, redactor,
      {[&](const Json& event, size_t) { reading.types.push_back(string_member(event, "type")); },
       [&](std::string_view log) { reading.log += log; },
       [&](const Error& error) { reading.damage.push_back(error.full_text()); }});
  for (size_t at = 0; at < text.size(); at += piece) reader.feed(text.substr(at, piece));
  reader.finish();
  return reading;
}

using Types = std::vector<std::string>;

}  // namespace

TEST_CASE("the reading does not depend on how the bytes arrive") {
  const std::string text =
      "\xEF\xBB\xBF{\"type\":\"start\"}\r\nplain\n  {\"value\": \"}\\\"{\", \"type\": \"output\"}\n"
      "50%...{\"type\":\"end\"}";
  const Reading reading = read_in_pieces(text, GENERATE(1, 2, 7, 1000));
  CHECK(reading.types == Types{"start", "output", "end"});
  CHECK(reading.log == "plain\n50%...");
  CHECK(reading.damage.empty());
}

TEST_CASE("lines with braces that are only logs") {
  const std::string line = GENERATE(
      as<std::string>(), "{", "{}", "{'type': 'tool_call', 'name': 'x'}", R"({"level":"info"})",
      R"({"type":"progress","done":)", R"({"level":"info", cut)", R"({"content":[{"type":"message"}]})",
      R"(sent {"type":"tool_call","name":"x"} to the server)", R"(reply: {"output":[{"type":"reasoning"}]})",
      R"({"id":"msg_1","type":"message","role":"assistant","content":[]})",
      R"(data: {"type":"error","error":{"type":"overloaded_error"}})");
  const Reading reading = read_in_pieces(line);
  CHECK(reading.log == line);
  CHECK(reading.types.empty());
  CHECK(reading.damage.empty());
}

TEST_CASE("an event after an unfinished log is read, whatever the order of its keys") {
  const std::string log =
      GENERATE(as<std::string>(), "working...", "{\"level\":\"info\"}", "a \" and a { ", "\xFF");
  const std::string event = GENERATE(as<std::string>(), R"({"type":"tool_call","name":"x"})",
                                     R"({"args":{"type":"end","s":"\\\"}"},"name":"x","type":"tool_call"})");
  const Reading reading = read_in_pieces(log + event + "\n");
  CHECK(reading.types == Types{"tool_call"});
  CHECK(reading.log == log);
}

TEST_CASE("a torn event is damage, and reading goes on") {
  const std::string line =
      GENERATE(as<std::string>(), R"({"type":"tool_call","name":"ref)", R"({"type":"tool_ca)", R"({"type":)",
               R"({"args": {"amount": 4)", R"({"name":"x","type":"tool_call","args":{"a":1})",
               R"({"type":"end"}{"type":"end"})", R"({"type":"end"} trailing)",
               R"({"name":"x","type":"tool_call"} trailing)", R"(log {"type":"output","value":"cut)",
               R"(log {"type":"output","value":NaN})", R"(log {"type":"end"}{"type":"end"})",
               "{\"type\":\"output\",\"value\":\"\xFF\"}");
  INFO(line);
  const Reading reading = read_in_pieces(line + "\n{\"type\":\"start\"}\n");
  CHECK(reading.damage.size() == 1);
  CHECK(reading.types == Types{"start"});
}

TEST_CASE("in the events file, any broken object is damage") {
  CHECK(read_in_pieces("{\"name\":\"ref\n", 100, EventReader::Source::events_file).damage.size() == 1);
}

TEST_CASE("a secret at the cut of a quoted line does not leak its first half") {
  const std::string line =
      R"({"type":"output","value":")" + std::string(160, 'x') + " sk-" + std::string(40, 'Q');
  CHECK_FALSE(mentions(read_in_pieces(line).damage.at(0), "QQ"));
}

TEST_CASE("the limit on a line holds for events and not for logs") {
  const std::string filler(max_line_bytes + 100'000, 'x');
  const std::string next = "{\"type\":\"end\"}\n";
  for (const std::string& line : {R"({"type":"output","value":")" + filler + "\"}\n",
                                  R"({"value":")" + filler + "\",\"type\":\"output\"}\n",
                                  R"(log {"value":")" + filler + "\",\"type\":\"output\"}\n"}) {
    const Reading reading = read_in_pieces(line + next);
    CHECK(mentions(reading.damage.at(0), "limit of 16 MiB"));
    CHECK(reading.types == Types{"end"});
  }
  for (const std::string& log : {filler, R"({"debug":")" + filler + "\"}\n", "{" + filler}) {
    const Reading reading = read_in_pieces(log + next);
    CHECK(reading.damage.empty());
    CHECK(reading.log.size() == log.size());
    CHECK(reading.types == Types{"end"});
  }
}

TEST_CASE("a derived id is readable, and differs wherever the input does") {
  CHECK(derived_case_id("Refund order #12345, please!").starts_with("refund-order-12345-please-"));
  CHECK(derived_case_id(parse_json(R"({"b":1,"a":"x"})")) ==
        derived_case_id(parse_json(R"({"a":"x","b":1})")));
  CHECK(derived_case_id("退款").size() == 8);
  CHECK(derived_case_id(std::string(500, 'a') + "1") != derived_case_id(std::string(500, 'a') + "2"));
}
