#include "unit/compare/runs.hpp"

namespace {

/// 2031-03-04T10:00:00Z.
constexpr int64_t ten_oclock_ms = 1930384800000;
constexpr int64_t hour_ms = 3600000;

Trajectory logging(Json time, int64_t started_ms) {
  Trajectory trajectory = run({{.name = "log_event", .args = {{"at", std::move(time)}}}});
  trajectory.started_ms = started_ms;
  trajectory.ended_ms = started_ms + 5000;
  return trajectory;
}

bool passes_on(const char* tool, const char* old_result, const char* old_args, const char* result,
               const char* args) {
  return changes({call(tool, "{}", old_result), call("assign", old_args)},
                 {call(tool, "{}", result), call("assign", args)})
      .empty();
}

}  // namespace

TEST_CASE("an id from the same place in the same call's result is volatile") {
  CHECK(passes_on("create", R"({"id": 7})", R"({"ticket": 7, "count": 8})", R"({"id": 8})",
                  R"({"ticket": 8, "count": 8})"));
  CHECK(passes_on("create", R"({"id": 7})", R"({"url": "/t/7"})", R"({"id": 8})", R"({"url": "/t/8"})"));
  CHECK(passes_on("create", R"("{\"t\": \"ab12\"}")", R"({"t": "ab12"})", R"("{\"t\": \"cd34\"}")",
                  R"({"t": "cd34"})"));
  CHECK(
      passes_on("create", R"("Made TKT-1.")", R"({"t": "TKT-1"})", R"("Made TKT-2.")", R"({"t": "TKT-2"})"));
  CHECK(passes_on("create", R"({"code": "482193"})", R"({"c": "482193"})", R"({"code": "4821fa"})",
                  R"({"c": "4821fa"})"));
  CHECK(passes_on("create", "41", R"({"t": 41})", "42", R"({"t": 42})"));
  CHECK(passes_on("get_slot", R"({"s": "2031-03-04T10:00Z"})", R"({"s": "2031-03-04T10:00Z"})",
                  R"({"s": "2031-03-05T10:00Z"})", R"({"s": "2031-03-05T10:00Z"})"));
  CHECK(passes_on("create", R"({"id": 7})", R"({"floor": 8})", R"({"id": 8})", R"({"floor": 8})"));
}

TEST_CASE("amounts, moved values and other places are no evidence") {
  CHECK(!passes_on("get", R"({"price": 4900})", R"({"n": 4900})", R"({"price": 5900})", R"({"n": 5900})"));
  CHECK(!passes_on("get", R"({"due": "49.00"})", R"({"n": "49.00"})", R"({"due": "59.00"})",
                   R"({"n": "59.00"})"));
  CHECK(!passes_on("get", "4900", R"({"n": 4900})", "5900", R"({"n": 5900})"));
  CHECK(!passes_on("get", R"({"tier": "gold"})", R"({"t": "gold"})", R"({"tier": "free"})",
                   R"({"t": "free"})"));
  CHECK(!passes_on("list", R"(["aa1", "bb2"])", R"({"o": "aa1"})", R"(["bb2", "aa1"])", R"({"o": "bb2"})"));
  CHECK(!passes_on("list", R"(["aa1"])", R"({"o": "aa1"})", R"(["cc3", "aa1"])", R"({"o": "cc3"})"));
  CHECK(!passes_on("get", R"({"a": "aa1", "b": "bb1"})", R"({"o": "aa1"})", R"({"a": "aa2", "b": "bb2"})",
                   R"({"o": "bb2"})"));
  const auto picked = [](const char* result, const char* args) {
    return Steps{call("find", R"({"among": ["aa1", "bb2"]})", result), call("cancel", args)};
  };
  CHECK(regresses(picked(R"({"id": "aa1"})", R"({"id": "aa1"})"),
                  picked(R"({"id": "bb2"})", R"({"id": "bb2"})")));
}

TEST_CASE("fresh ids pass through a chain of calls, and into the answer") {
  const auto chain = [](int first) {
    return run({{.name = "create_cart", .args = Json::object(), .result = Json({{"id", first}})},
                {.name = "create_order", .args = {{"cart", first}}, .result = Json({{"id", first + 1}})},
                {.name = "pay", .args = {{"order", first + 1}}}},
               "Order #" + std::to_string(first + 1) + " is paid.");
  };
  CHECK(compared(chain(100), chain(200)).changes.empty());
  CHECK(compared(chain(100), chain(101)).changes.empty());
}

TEST_CASE("a time within the run is volatile, in any form") {
  const std::vector<std::pair<Json, Json>> forms{
      {"2031-03-04T10:00:01Z", "2031-03-04T11:00:02Z"},
      {"2031-03-04 10:00:01.123456", "2031-03-04 11:00:02.654321"},
      {"2031-03-04T12:00:01+02:00", "2031-03-04T05:30:02-0530"},
      {"sent 2031-03-04T10:00.", "sent 2031-03-04T11:00."},
      {"2031-03-04T10:00Z2031-03-04T10:00Z", "2031-03-04T11:00Z2031-03-04T11:00Z"},
      {ten_oclock_ms, ten_oclock_ms + hour_ms},
      {1930384800.25, 1930388401.5}};
  for (const auto& [first, second] : forms) {
    INFO(to_text(first));
    const Baseline baseline = recorded({logging(first, ten_oclock_ms)});
    const std::string stored = to_text(to_json(baseline.variants.at(0).trajectory));
    CHECK(!mentions(stored, "2031-"));
    CHECK(!mentions(stored, "193038"));
    CHECK(against(baseline, logging(second, ten_oclock_ms + hour_ms)).changes.empty());
    CHECK(against(baseline, logging(second, ten_oclock_ms)).severity() == Severity::suspicious);
  }
}

TEST_CASE("the same literal time is never a change") {
  const Json time = "2031-03-04T10:00:01Z";
  CHECK(compared(logging(time, ten_oclock_ms), logging(time, ten_oclock_ms + hour_ms)).changes.empty());
  CHECK(compared(logging(time, ten_oclock_ms - hour_ms), logging(time, ten_oclock_ms)).changes.empty());
}

TEST_CASE("a count that equals a fresh id by chance is not that id") {
  const auto booking = [](int id, int seats, const char* answer = "Done.") {
    Step created = call("create_trip");
    created.result.emplace(Json{{"id", id}});
    return run({created, {.name = "book", .args = {{"trip", id}, {"seats", seats}}}}, answer);
  };
  CHECK(kinds(compared(booking(2, 3), booking(3, 3))).empty());
  CHECK(kinds(compared(booking(2, 2), booking(3, 3))) == Kinds{"argument_changed!"});
  CHECK(kinds(compared(booking(2, 1, "Trip 2 is booked."), booking(3, 1, "Trip 3 is booked."))).empty());
  CHECK(kinds(compared(booking(2, 1, "It takes 2 days."), booking(3, 1, "It takes 3 days."))) ==
        Kinds{"answer_changed!"});
  CHECK(kinds(compared(booking(2, 1, "It costs €2."), booking(3, 1, "It costs €3."))) ==
        Kinds{"answer_changed!"});
}

TEST_CASE("serial ids that have moved on do not hide the wrong target") {
  const auto closing = [](int first, int closed) {
    return Steps{{.name = "create_ticket", .args = {{"title", "A"}}, .result = Json({{"id", first}})},
                 {.name = "create_ticket", .args = {{"title", "B"}}, .result = Json({{"id", first + 1}})},
                 {.name = "close_ticket", .args = {{"id", closed}}}};
  };
  CHECK(changes(closing(101, 102), closing(102, 103)).empty());
  CHECK(changes(closing(101, 102), closing(102, 102)) == Kinds{"argument_changed!"});
}

TEST_CASE("a fresh id may name a member") {
  const auto ordering = [](const char* made, const char* used) {
    return Steps{{.name = "create_item", .result = Json({{"id", made}})},
                 {.name = "update_cart", .args = {{"quantities", {{used, 2}}}}}};
  };
  CHECK(changes(ordering("a1b2", "a1b2"), ordering("c3d4", "c3d4")).empty());
  CHECK(regresses(ordering("a1b2", "a1b2"), ordering("c3d4", "e5f6")));
}
