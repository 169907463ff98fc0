#include "unit/compare/runs.hpp"

namespace {

Steps two_turns(const Steps& first, const Steps& second, const char* opening = "Refund it",
                const char* next = "Yes") {
  Steps steps{said("user", opening)};
  steps.insert(steps.end(), first.begin(), first.end());
  steps.insert(steps.end(), {said("assistant", "Shall I?"), said("user", next)});
  steps.insert(steps.end(), second.begin(), second.end());
  return steps;
}

bool has_kind(const Kinds& found, const char* kind) { return std::ranges::count(found, kind) > 0; }

}  // namespace

TEST_CASE("a write must wait for the turn that it waited for") {
  const Steps patient = two_turns({}, {refund()});
  CHECK(has_kind(changes(patient, two_turns({refund()}, {})), "write_early!"));
  CHECK(has_kind(changes(patient, two_turns({refund()}, {}, "Refund it", "Thanks")), "write_early!"));
  CHECK(has_kind(changes(patient, {said("user", "Refund it"), refund()}), "write_early!"));
  CHECK(!regresses(patient, two_turns({refund()}, {}, "Refund it, and do not ask")));
  CHECK(!regresses(patient, {refund()}));

  const Baseline either = recorded({run(patient), run(two_turns({get_order(), verify(), refund()}, {}))});
  CHECK(!has_kind(kinds(against(either, run(two_turns({refund()}, {})))), "write_early!"));
}

TEST_CASE("a turn that called tools must still call one") {
  const Step balance = call("get_balance");
  const Steps both = two_turns({get_order()}, {balance});
  CHECK(changes(both, two_turns({get_order()}, {})) == Kinds{"no_tool_called!"});
  CHECK(!regresses(both, two_turns({get_order(), balance}, {})));
  CHECK(!regresses(both, two_turns({get_order()}, {}, "Refund it", "Thanks")));
  CHECK(!regresses(two_turns({get_order()}, {get_order()}), two_turns({get_order()}, {})));
  CHECK(!regresses(two_turns({get_order()}, {call("think")}), two_turns({get_order()}, {})));
  const Baseline sometimes = recorded({run(both), run(two_turns({call("search")}, {}))});
  CHECK(against(sometimes, run(two_turns({get_order()}, {}))).severity() == Severity::expected);
}

TEST_CASE("the case's input is a turn too") {
  const Steps patient{said("assistant", "Shall I?"), said("user", "Yes"), refund()};
  CHECK(has_kind(changes(patient, {refund(), said("assistant", "Shall I?"), said("user", "Yes")}),
                 "write_early!"));
  CHECK(has_kind(changes(patient, {refund(), said("assistant", "Refunded.")}), "write_early!"));
  CHECK(!regresses(patient, {refund()}));
}
