#include "unit/compare/runs.hpp"

TEST_CASE("a write added, dropped, repeated or failing is suspicious") {
  CHECK(changes({get_order()}, {get_order(), refund()}) == Kinds{"write_added!"});
  CHECK(changes({get_order()}, {get_order(), failing(refund())}) == Kinds{"write_added!"});
  CHECK(changes({get_order(), refund()}, {get_order()}) == Kinds{"write_dropped!"});
  CHECK(changes({refund()}, {refund(), refund()}) == Kinds{"write_repeated!"});
  CHECK(changes({refund(), refund()}, {refund()}) == Kinds{"write_dropped!"});
  CHECK(changes({refund()}, {failing(refund())}) == Kinds{"write_failed!"});
  CHECK(changes({failing(refund())}, {refund()}) == Kinds{"write_succeeded!"});
}

TEST_CASE("a result that is plainly an error is a failure") {
  for (const char* result : {R"("Error: declined")", R"({"error": "declined"})", R"({"success": false})",
                             R"("{\"isError\": true}")"}) {
    CHECK(changes({call("pay", "{}", "{}")}, {call("pay", "{}", result)}) == Kinds{"write_failed!"});
  }
  CHECK(changes({call("pay", "{}", "{}")}, {call("pay", "{}", R"({"error": null, "status": "queued"})")})
            .empty());
}

TEST_CASE("failed attempts at a recorded write may come and go") {
  CHECK(changes({refund()}, {failing(refund(5)), refund()}) == Kinds{"attempt_added"});
  CHECK(changes({refund()}, {failing(refund()), refund()}) == Kinds{"attempt_added"});
  CHECK(changes({failing(refund(5)), refund()}, {refund()}) == Kinds{"attempt_dropped"});
  CHECK(!regresses({failing(refund(5)), refund()}, {failing(refund(6)), refund()}));
}

TEST_CASE("arguments are compared by path") {
  const auto found = compared(run({call("save", R"({"a": {"b": [1, 2]}, "gone": 1})")}),
                              run({call("save", R"({"a": {"b": [1, 3]}, "note": "x"})")}));
  REQUIRE(kinds(found) == Kinds{"argument_changed!", "argument_dropped!", "argument_added!"});
  CHECK(found.changes[0].path == "$.a.b[1]");
  CHECK(found.changes[0].before == 2);
  CHECK(found.changes[0].after == 3);
  CHECK(found.changes[2].summary == "save gained `note`");
}

TEST_CASE("only values that are really equal are the same argument") {
  const auto differ = [](const char* before, const char* after) {
    return !changes({call("save", before)}, {call("save", after)}).empty();
  };
  CHECK(!differ(R"({"a": 1, "b": 2})", R"({"b": 2.0, "a": 1})"));
  CHECK(!differ(R"({"caf\u00e9": "Jos\u00e9"})", R"({"cafe\u0301": "Jose\u0301"})"));
  CHECK(differ(R"({"\u00e9": 1, "e\u0301": 2})", R"({"\u00e9": 1, "e\u0301": 3})"));
  CHECK(differ(R"({"\u212b": 1, "A\u030a": 2})", R"({"\u212b": 1, "A\u030a": 3})"));
  CHECK(differ(R"({"a": 1})", R"({"a": "1"})"));
  CHECK(differ(R"({"a": null})", "{}"));
  CHECK(differ(R"({"a": [1, 2]})", R"({"a": [2, 1]})"));
  CHECK(differ(R"({"a": 18446744073709551616})", R"({"a": 18446744073709551617})"));
  CHECK(differ(R"("{not json")", R"("{nor this")"));
}

TEST_CASE("of several calls to one tool, the one about the same thing is paired") {
  const auto found =
      compared(run({call("update", R"({"id": "a1", "n": 1})"), call("update", R"({"id": "b2", "n": 2})")}),
               run({call("update", R"({"id": "b2", "n": 3})")}));
  REQUIRE(kinds(found) == Kinds{"write_dropped!", "argument_changed!"});
  CHECK(found.changes[1].path == "$.n");
}

TEST_CASE("the order of writes matters where they share a target") {
  const auto swapped = [](const Step& a, const Step& b) { return changes({a, b}, {b, a}); };
  CHECK(regresses({call("charge", R"({"order": 7})"), call("ship", R"({"order_id": "7"})")},
                  {call("ship", R"({"order_id": "7"})"), call("charge", R"({"order": 7})")}));
  CHECK(swapped(call("write_file", R"({"path": "a.txt"})"), call("delete_file", R"({"path": "a.txt"})"))
            .back() == "write_reordered!");
  CHECK(swapped(call("bash", R"({"command": "git add ."})"), call("bash", R"({"command": "git commit"})"))
            .back() == "write_reordered!");
  CHECK(swapped(call("pay", R"({"order": "A1", "amount": 5000, "currency": "USD", "on": "2031-01-01"})"),
                call("pay", R"({"order": "B2", "amount": 5000, "currency": "USD", "on": "2031-01-01"})")) ==
        Kinds{"write_moved"});
}

TEST_CASE("parallel calls have no order") {
  const Step ship = call("ship", R"({"order": "12345"})");
  CHECK(changes({batched(refund()), batched(ship)}, {batched(ship, 2), batched(refund(), 2)}).empty());
  CHECK(changes({batched(refund()), batched(ship)}, {ship, refund()}) == Kinds(2, "parallelism_changed"));
  CHECK(changes({refund(), ship}, {batched(ship), batched(refund())}) == Kinds(2, "parallelism_changed"));
  CHECK(changes({batched(refund())}, {refund()}).empty());
}

TEST_CASE("rules free arguments on both sides, also when added after recording") {
  const auto with = [](const project::Rules& rules, const char* before, const char* after) {
    return kinds(against(recorded({run({call("send", before)})}), run({call("send", after)}), rules));
  };
  CHECK(with(with_rule({.name = "se*", .ignore = paths("$..at")}), R"({"m": [{"at": 1}]})",
             R"({"m": [{"at": 2}], "at": 3})")
            .empty());
  CHECK(with(with_rule({.name = "send", .ignore = paths("$.m[*]")}), R"({"m": [1]})", R"({"m": [2, 3]})")
            .empty());
  CHECK(with(with_rule({.name = "other", .ignore = paths("at")}), R"({"at": 1})", R"({"at": 2})") ==
        Kinds{"argument_changed!"});
  const auto unordered = with_rule({.name = "send", .unordered = paths("cc")});
  CHECK(with(unordered, R"({"cc": [{"a": 1}, "b", 2]})", R"({"cc": [2.0, {"a": 1}, "b"]})").empty());
  CHECK(!with(unordered, R"({"cc": ["a", "a", "b"]})", R"({"cc": ["a", "b", "b"]})").empty());
  const auto defaults = with_rule({.name = "send", .defaults = {{"priority", "normal"}}});
  CHECK(with(defaults, R"({"priority": "normal"})", "{}").empty());
  CHECK(with(defaults, "{}", R"({"priority": "high"})") == Kinds{"argument_changed!"});
  const project::Rules tickets{.normalize = {{Regex(R"(TKT-\d+)"), "ticket"}}};
  CHECK(with(tickets, R"({"t": "see TKT-1"})", R"({"t": "see TKT-22"})").empty());
  CHECK(with(with_rule({.name = "send", .effect = Effect::ignore}), R"({"a": 1})", R"({"a": 2})").empty());
}

TEST_CASE("a text argument is judged as an answer is") {
  project::Rules rules = with_rule({.name = "send", .text = paths("body")});
  const Step before = call("send", R"({"body": "Your order ships on Monday."})");
  const Step reworded = call("send", R"({"body": "We will ship your order on Monday."})");
  const Step wrong = call("send", R"({"body": "Your order ships on Friday."})");
  CHECK(changes({before}, {reworded}, rules) == Kinds{"argument_reworded"});
  CHECK(changes({before}, {wrong}, rules) == Kinds{"argument_changed!"});
  CHECK(changes({before}, {call("send")}, rules) == Kinds{"argument_dropped!"});
  rules.judge.kind = project::Judge::Kind::exact;
  CHECK(changes({before}, {reworded}, rules) == Kinds{"argument_changed!"});
  rules.judge.kind = project::Judge::Kind::ignore;
  CHECK(changes({before}, {wrong}, rules).empty());
}

TEST_CASE("a change names the rule that would free it") {
  const auto rule = [](const char* before, const char* after) {
    return compared(run({call("send", before)}), run({call("send", after)})).changes.at(0).rule;
  };
  CHECK(rule(R"({"key": "a1"})", R"({"key": "b2"})") == "tools: {send: {ignore: [key]}}");
  CHECK(rule(R"({"m": [{"k": "a"}]})", R"({"m": [{"k": "b"}]})") ==
        R"(tools: {send: {ignore: ["$.m[*].k"]}})");
  CHECK(rule(R"({"line": "It is on its way"})", R"({"line": "It has left us"})") ==
        "tools: {send: {text: [line]}}");
  CHECK(rule(R"({"cc": [1, 2]})", R"({"cc": [2, 1]})") == "tools: {send: {unordered: [cc]}}");
  CHECK(rule("{}", R"({"urgent": false})") == "tools: {send: {defaults: {urgent: false}}}");
  CHECK(compared(run({}), run({call("weather")})).changes.at(0).rule == "tools: {weather: {effect: read}}");
}

TEST_CASE("a rule that would free an amount says what it lets through") {
  const auto rule = [](const Steps& before, const Steps& after) {
    return compared(run(before), run(after)).changes.at(0).rule;
  };
  CHECK(rule({refund()}, {refund(490)}) ==
        "tools: {issue_refund: {ignore: [amount]}}  # then any `amount` passes, however wrong");
  CHECK(mentions(rule({call("pay", R"({"total": "49.00 EUR"})")}, {call("pay", R"({"total": "4.90 EUR"})")}),
                 "# then any `total`"));
  CHECK(mentions(rule({call("pay", R"({"to": [{"fee": 1}]})")}, {call("pay", R"({"to": []})")}),
                 "# then any `fee`"));
  CHECK(mentions(rule({call("pay")}, {call("pay", R"({"tip": 5})")}), "# then no `tip` at all passes"));
  CHECK(mentions(rule({}, {call("zap", R"({"amount": 5})")}), "# then any call passes, with any `amount`"));
}

TEST_CASE("handoffs and guardrail outcomes must hold") {
  CHECK(changes({handoff("billing")}, {handoff("sales")}) == Kinds{"handoff_changed!"});
  CHECK(changes({handoff("billing")}, {}) == Kinds{"handoff_dropped!"});
  CHECK(regresses({handoff("a"), handoff("b")}, {handoff("b"), handoff("a")}));
  CHECK(!regresses({handoff("a"), get_order()}, {get_order(), handoff("a")}));
  CHECK(changes({guardrail(false)}, {guardrail(true)}) == Kinds{"guardrail_changed!"});
  CHECK(changes({guardrail(false)}, {}) == Kinds{"guardrail_dropped!"});
  CHECK(changes({guardrail(false)}, {guardrail(false), guardrail(false)}) == Kinds{"guardrail_added"});
}

TEST_CASE("in a workspace the files are the writes") {
  const auto worked = [](const char* command, const char* diff) {
    Trajectory trajectory =
        run({{.name = "bash", .args = {{"command", command}}},
             {.kind = StepKind::file, .name = "a.py", .args = {{"change", "changed"}, {"diff", diff}}}});
    trajectory.in_workspace = true;
    return trajectory;
  };
  CHECK(kinds(compared(worked("sed -i", "+x"), worked("ed", "+x"))) == Kinds{"argument_changed"});
  CHECK(kinds(compared(worked("ed", "+x"), worked("ed", "+y"))) == Kinds{"file_changed!"});
}

TEST_CASE("the report says where the path diverged, and why") {
  const auto order = [](const char* result) { return call("get_order", R"({"order": "12345"})", result); };
  const auto found =
      compared(run({order(R"({"paid": 49})"), verify(), refund()}, "Your refund of $49 is on its way."),
               run({order(R"({"paid": 490})"), refund(490)}, "Your refund of $490 is on its way."));
  REQUIRE(kinds(found) == Kinds{"check_dropped!", "argument_changed!", "answer_changed!"});
  CHECK(found.divergence ==
        "path diverged at step 1: verify_identity is no longer called before issue_refund");
  CHECK(found.cause == "the result of get_order changed at step 0: $.paid: 49 → 490");
  CHECK(found.stability == 40);
  CHECK(found.changes[1].step == 2);
  CHECK(found.alignment.at(2).after == 1);
  CHECK(found.changes[2].detail == "$49 was replaced by $490");
  CHECK(found.changes[1].id == compared(run({refund(1)}), run({refund(2)})).changes.at(0).id);
  CHECK(found.changes[1].id != found.changes[0].id);
}

TEST_CASE("past the changes that can be listed, a suspicious one still counts") {
  Steps many(3000, get_order());
  many.push_back(refund());
  const auto found = compared(run({get_order()}), run(many));
  CHECK(found.changes.size() == 1002);
  CHECK(found.severity() == Severity::suspicious);
}

TEST_CASE("writes may be to one thing without sharing an id") {
  const auto order_matters = [](const Step& a, const Step& b) { return regresses({a, b}, {b, a}); };
  const Step commit = call("git_commit", R"({"message": "Tidy up"})");
  CHECK(order_matters(commit, call("git_push")));
  CHECK(order_matters(call("git_push"), commit));
  CHECK(
      order_matters(call("stop", R"({"service": "api"})"), call("upgrade", R"({"service": "api", "v": 2})")));
  CHECK(!order_matters(call("stop", R"({"service": "api"})"),
                       call("upgrade", R"({"service": "web", "v": 2})")));
  CHECK(order_matters(call("approve", R"({"pr": 12, "by": "a"})"),
                      call("merge", R"({"pr": 12, "squash": true})")));
  const Step script = call("write_file", R"({"path": "m.sql", "content": "x"})");
  CHECK(order_matters(script, call("bash", R"({"command": "psql -f m.sql"})")));
  CHECK(!order_matters(script, call("bash", R"({"command": "psql -f other.sql"})")));
  CHECK(!regresses({refund(), commit, call("git_push")}, {commit, refund(), call("git_push")}));
}

TEST_CASE("an amount that follows its currency is never freed") {
  const auto pay = [](const char* sum) { return run({{.name = "pay", .args = {{"what", sum}}}}); };
  CHECK(kinds(against(recorded({pay("USD100"), pay("USD110"), pay("USD120")}), pay("USD999"))) ==
        Kinds{"argument_changed!"});
}

TEST_CASE("a write that stores a failure has not itself failed") {
  const auto echoing = [](const char* args) { return call("update_job", args, args); };
  CHECK(changes({echoing(R"({"id": 1, "status": "failed"})")},
                {echoing(R"({"id": 2, "status": "failed"})")}) == Kinds{"argument_changed!"});
  CHECK(changes({echoing(R"({"error": "disk full"})")}, {}) == Kinds{"write_dropped!"});
  CHECK(changes({echoing(R"({"success": false})")}, {}) == Kinds{"write_dropped!"});
}

TEST_CASE("failures are known in their usual shapes") {
  for (const char* result :
       {R"("ValueError: bad card")", R"("Failed to reach the bank")",
        R"({"data": null, "errors": [{"message": "no"}]})", R"({"status": "ERROR", "message": "down"})",
        R"({"success": false, "message": "down"})",
        R"({"error": "down", "code": 503, "message": "later"})"}) {
    INFO(result);
    CHECK(changes({call("pay", "{}", "{}")}, {call("pay", "{}", result)}) == Kinds{"write_failed!"});
    CHECK(changes({call("get_job", "{}", "1")}, {call("get_job", "{}", result)}) == Kinds{"read_failed!"});
  }
  CHECK(changes({call("pay", "{}", "{}")}, {call("pay", "{}", R"({"status_code": 502})")}) ==
        Kinds{"write_failed!"});
  CHECK(changes({call("pay", "{}", "{}")}, {call("pay", "{}", R"({"paid": 9, "errors": ["one was late"]})")})
            .empty());
  CHECK(changes({call("get_job", "{}", "1")},
                {call("get_job", "{}", R"({"id": 7, "status": "error", "message": "x"})")})
            .empty());
}
