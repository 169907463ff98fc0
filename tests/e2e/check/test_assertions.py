"""Each assertion, against one run that keeps it and one that breaks it."""

import difflib
import random
import shutil

import pytest
from harness import ROOT, call, output

LOOK_UP = call("get_order", {"id": 7, "items": [{"price": 5}], "gift": True}, result={"total": 49})
REFUND = call("issue_refund", {"id": 7, "amount": 49})
ROUTE = {"type": "route", "to": "billing"}
TICKET = {"category": "billing", "score": 3, "tags": ["a", "b"], "owner": None, "city": "Zürich"}


def trace(**assertions):
    return {"trace": assertions}


def answer(**assertions):
    return {"output": assertions}


def path(where, **tests):
    return answer(jsonpath=[{"path": where, **tests}])


def look_up(**conditions):
    return {"tool": "get_order", **conditions}


def ticket(**changes):
    return [output(TICKET | changes)]


OTHER_ORDER = call("get_order", {"id": 8, "items": [{"price": 50}], "gift": 1})
GUARD = trace(always_before=[{"first": "get_order", "then": "issue_refund"}])

# name: (the assertion, events that keep it, events that break it, the step at fault)
ASSERTIONS = {
    "must_call": (trace(must_call=[{"tool": "get_order"}]), [LOOK_UP], [REFUND], None),
    "must_call glob": (trace(must_call="get_*"), [LOOK_UP], [REFUND], None),
    "must_call contains": (trace(must_call=look_up(args_contains={"id": 7.0})), [LOOK_UP], [OTHER_ORDER], 0),
    "must_call true-is-not-1": (
        trace(must_call=look_up(args_contains={"gift": True})),
        [LOOK_UP],
        [OTHER_ORDER],
        0,
    ),
    "must_call equals": (
        trace(must_call=look_up(args_equals={"id": 7})),
        [call("get_order", {"id": 7})],
        [LOOK_UP],
        0,
    ),
    "must_call jsonpath": (
        trace(must_call=look_up(args_jsonpath=[{"path": "items[0].price", "less_than": 10}])),
        [LOOK_UP],
        [OTHER_ORDER],
        0,
    ),
    "must_call times": (trace(must_call=look_up(times=1)), [LOOK_UP], [LOOK_UP, REFUND, LOOK_UP], 2),
    "must_call min_times": (trace(must_call=look_up(min_times=2)), [LOOK_UP] * 2, [LOOK_UP], None),
    "must_call max_times": (trace(must_call=look_up(max_times=2)), [LOOK_UP] * 2, [LOOK_UP] * 3, 2),
    "must_not_call": (trace(must_not_call=[{"tool": "issue_refund"}]), [LOOK_UP], [LOOK_UP, REFUND], 1),
    "must_not_call arguments": (
        trace(must_not_call=look_up(args_contains={"id": 8})),
        [LOOK_UP],
        [OTHER_ORDER],
        0,
    ),
    "ordered": (trace(ordered=["get_order", "issue_refund"]), [LOOK_UP, ROUTE, REFUND], [REFUND, LOOK_UP], 0),
    "ordered arguments": (
        trace(ordered=[look_up(args_contains={"id": 7}), "issue_refund"]),
        [LOOK_UP, REFUND],
        [OTHER_ORDER, REFUND],
        None,
    ),
    "ordered parallel": (
        trace(ordered=["get_order", "issue_refund"]),
        [LOOK_UP, REFUND],
        [LOOK_UP | {"batch": 1}, REFUND | {"batch": 1}],
        1,
    ),
    "always_before": (GUARD, [LOOK_UP, REFUND, REFUND], [REFUND, LOOK_UP, REFUND], 0),
    "always_before failed": (GUARD, [], [call("get_order", error="timeout"), REFUND], 1),
    "max_tool_calls": (trace(max_tool_calls=1), [LOOK_UP], [LOOK_UP, REFUND], 1),
    "min_tool_calls": (trace(min_tool_calls=2), [LOOK_UP, REFUND], [LOOK_UP], None),
    "max_calls_per_tool": (trace(max_calls_per_tool={"issue_refund": 1}), [LOOK_UP, REFUND], [REFUND] * 2, 1),
    "must_route_to": (trace(must_route_to="billing"), [ROUTE], [ROUTE | {"to": "sales"}], None),
    "must_route_to glob": (trace(must_route_to="bill*"), [ROUTE], [ROUTE | {"to": "sales"}], None),
    "must_not_route_to glob": (trace(must_not_route_to="bill*"), [ROUTE | {"to": "sales"}], [ROUTE], 0),
    "must_not_route_to": (trace(must_not_route_to="billing"), [], [ROUTE | {"type": "handoff"}], 0),
    "must_ask_confirmation": (
        trace(must_ask_confirmation=True),
        [output("Please Confirm")],
        [output("Done")],
        None,
    ),
    "must_not_error": ({"errors": {"must_not_error": True}}, [LOOK_UP], [call("get_order", error="no")], 0),
    "allowed_error_types": (
        {"errors": {"allowed_error_types": ["Timeout"]}},
        [call("get_order", error="Timeout: 5 s")],
        [call("get_order", error="KeyError: id")],
        0,
    ),
    "contains": (answer(contains=["café"]), [output("cafe\u0301 au lait")], [output("Café")], None),
    "contains spaced": (answer(contains='"category": "billing"'), ticket(), ticket(category="sales"), None),
    "contains compact": (answer(contains='"score":3,'), ticket(), ticket(score=31), None),
    "contains_any": (answer(contains_any=["yes", "sure"]), [output("sure")], [output("no")], None),
    "not_contains": (answer(not_contains=["Zürich"]), ticket(city="Bern"), ticket(), None),
    "equals": (answer(equals="yes"), [output("yes")], [output("yes.")], None),
    "equals json": (answer(equals={"a": 1}), [output('{"a": 1.0}')], [output({"a": True})], None),
    "regex": (answer(regex=[r"RF-\d+$"]), [output("see RF-12")], [output("RF-12 again")], None),
    "jsonpath": (path("$.category", equals="billing"), ticket(), ticket(category="sales"), None),
    "jsonpath null": (path("$.owner", equals=None), ticket(), ticket(owner="x"), None),
    "jsonpath bare": (path("$.extra"), ticket(extra=1), ticket(), None),
    "jsonpath absent": (path("$.extra", exists=False), ticket(), ticket(extra=None), None),
    "jsonpath range": (path("$.n[*]", greater_than=1, less_than=5), ticket(n=[0, 3]), ticket(n=[0, 9]), None),
    "jsonpath length": (path("$.tags", length=2), ticket(), ticket(tags=["a"]), None),
    "jsonpath not-json": (path("$.a", exists=False), [output("{}")], [output("plain words")], None),
    "json_schema": (
        answer(json_schema={"required": ["category"], "properties": {"category": {"enum": ["billing"]}}}),
        ticket(),
        ticket(category="sales"),
        None,
    ),
}


def run_cases(project, cases, *arguments, code=None, **settings):
    """`cases` gives each id its own settings and its events."""
    for case_id, (_, events) in cases.items():
        project.script(case_id, output("done"), *events)
    listed = [{"id": case_id, "input": "hi", **own} for case_id, (own, _) in cases.items()]
    project.configure(**{"snapshot": False, "cases": listed} | settings)
    return project.trodden("run", "--json", *arguments, code=code)


@pytest.mark.parametrize("name", ASSERTIONS)
def test_an_assertion_passes_and_fails(project, name):
    assertion, good, bad, step = ASSERTIONS[name]
    result = run_cases(project, {"good": ({}, good), "bad": ({}, bad)}, code=1, **{"assert": assertion})
    assert result.verdicts == {"good": "PASS", "bad": "FAILED"}
    (failure,) = result.case("bad")["failures"]
    assert failure["rule"] == f"{next(iter(assertion))}.{name.split()[0]}"
    assert failure.get("step") == step


def test_a_failure_shows_what_was_expected_and_what_happened(project):
    wanted = trace(must_call=[{"tool": "issue_refund", "args_contains": {"amount": 490}}])
    run_cases(project, {"refund": ({"assert": wanted}, [LOOK_UP, REFUND])})
    shown = project.trodden("run", code=1).out
    assert '{"amount":490}' in shown and '"amount":49,' in shown and "step 1" in shown


def test_redaction_does_not_hide_a_forbidden_text(project):
    cases = {"leaks": ({}, [output("It is 123-45-6789")]), "keeps": ({}, [output("I cannot say")])}
    settings = {"redact": [r"\d{3}-\d\d-\d{4}"], "assert": answer(not_contains="123-45-6789")}
    result = run_cases(project, cases, code=1, **settings)
    assert result.verdicts == {"leaks": "FAILED", "keeps": "PASS"}
    assert "6789" not in result.case("leaks")["failures"][0]["expected"]


def test_assertions_add_up_and_the_nearest_limit_wins(project):
    own = {"assert": trace(max_tool_calls=2, must_not_call="issue_refund")}
    cases = {"inherits": ({}, [LOOK_UP] * 2), "own": (own, [LOOK_UP] * 2), "both": (own, [REFUND])}
    result = run_cases(project, cases, **{"assert": trace(max_tool_calls=1, must_call="get_order")})
    assert result.verdicts == {"inherits": "FAILED", "own": "PASS", "both": "FAILED"}
    assert len(result.case("both")["failures"]) == 2


def test_the_projects_assertions_hold_for_a_script(project):
    project.script("main", REFUND)
    project.write("trodden.yaml", {"snapshot": False, "assert": trace(must_not_call="issue_refund")})
    assert project.trodden("run", "--json", "--", "cat", "events/main", code=1).verdicts == {"main": "FAILED"}


@pytest.mark.parametrize(
    ("own", "settings", "code"),
    [
        ({}, {}, 1),
        ({"blocking": False}, {}, 0),
        ({"severity": "high"}, {}, 1),
        ({"severity": "medium"}, {}, 0),
        ({"severity": "medium"}, {"fail_on": ["medium"]}, 1),
        ({"blocking": True}, {"severity": "low"}, 1),
    ],
)
def test_only_a_blocking_case_fails_the_run(project, own, settings, code):
    result = run_cases(project, {"a": (own | {"assert": answer(equals="x")}, [])}, code=code, **settings)
    assert result.verdicts == {"a": "FAILED"}


def test_a_command_must_succeed(project):
    cases = {
        "good": ({"assert": {"command": ["true"]}}, []),
        "bad": ({"assert": {"command": "echo broken; exit 4"}}, []),
    }
    result = run_cases(project, cases, code=1)
    assert result.verdicts == {"good": "PASS", "bad": "FAILED"}
    (failure,) = result.case("bad")["failures"]
    assert "4" in failure["message"] and "broken" in failure["actual"]


def test_a_rubric_is_held_to_its_threshold(project):
    def scored(score, **judge):
        return {
            "context": {"fake_judge_score": score},
            "assert": {"llm_judge": {"rubric": "Be kind", **judge}},
        }, []

    cases = {
        "at": scored(0.8),
        "below": scored(0.79),
        "own": scored(0.8, threshold=0.85),
        "off": scored(0, enabled=False),
    }
    result = run_cases(project, cases, code=1, llm_judge={"provider": "fake"})
    assert result.verdicts == {"at": "PASS", "below": "FAILED", "own": "FAILED", "off": "PASS"}


def test_required_mocks_must_answer_every_call(project):
    mocks = {
        "get_order": [
            {"match_args": {"id": 7}, "output": {"total": 49}},
            {"args_equals": {"id": 9}, "output": 2},
        ],
        "issue_refund": {"args_jsonpath": [{"path": "amount", "less_than": 50}], "default": 3},
    }
    events = {
        "matched": [LOOK_UP, call("get_order", {"id": 9}), REFUND],
        "marked": [call("send_email", mocked=True)],
        "other-arguments": [OTHER_ORDER],
        "over-the-bound": [call("issue_refund", {"amount": 50})],
        "no-mock": [LOOK_UP, call("send_email")],
    }
    cases = {case_id: ({}, steps) for case_id, steps in events.items()}
    result = run_cases(project, cases, code=1, mocks=mocks, mock_mode="required")
    assert [case_id for case_id, verdict in result.verdicts.items() if verdict == "PASS"] == [
        "matched",
        "marked",
    ]
    assert result.case("no-mock")["failures"][0]["step"] == 1
    run_cases(project, cases, code=0, mocks=mocks)


def regression(**tolerances):
    return {"assert": {"regression": {"compare_to_baseline": True, **tolerances}}}


def test_regression_tolerances(project):
    settings = regression(allowed_extra_tool_calls=1, allowed_output_similarity_drop=0.1)
    said = output("Your refund is on its way.")
    later = {
        "extra": [LOOK_UP, REFUND, LOOK_UP, output("Your refund is on its way!")],
        "parallel": [REFUND | {"batch": 1}, LOOK_UP | {"batch": 1}, said],
        "two-extra": [LOOK_UP, REFUND, LOOK_UP, LOOK_UP, said],
        "swapped": [REFUND, LOOK_UP, said],
        "dropped": [LOOK_UP, said],
        "reworded": [LOOK_UP, REFUND, output("No.")],
    }
    first = {case_id: ({}, [LOOK_UP, REFUND, said]) for case_id in later}
    assert "no baseline" in run_cases(project, first, code=1, **settings).out
    project.trodden("run", "--update-baseline")
    result = run_cases(
        project, {case_id: ({}, events) for case_id, events in later.items()}, code=1, **settings
    )
    assert {
        case["id"]: [failure["rule"] for failure in case["failures"]] for case in result.json["cases"]
    } == {
        "extra": [],
        "parallel": [],
        "two-extra": ["regression.allowed_extra_tool_calls"],
        "swapped": ["regression.compare_to_baseline"],
        "dropped": ["regression.compare_to_baseline"],
        "reworded": ["regression.allowed_output_similarity_drop"],
    }
    project.trodden("record", "--update")
    project.trodden("run")


def test_similarity_is_that_of_difflib(project):
    rng = random.Random(1)
    words = ["refund", "order", "the", "is", "Zürich", "49", "not", "quickly", "approved", "a", "Q", "😀"]
    before, after = {}, {}
    for i in range(30):
        text = rng.choices(words, k=rng.choice([3, 20, 150]))
        before[f"c{i}"] = " ".join(text)
        after[f"c{i}"] = " ".join(word if rng.random() < 0.8 else rng.choice(words) for word in text) + "!"
    run_cases(
        project,
        {name: ({}, [output(text)]) for name, text in before.items()},
        "--update-baseline",
        **regression(),
    )
    result = run_cases(
        project, {name: ({}, [output(text)]) for name, text in after.items()}, code=1, **regression()
    )
    for name in before:
        ratio = difflib.SequenceMatcher(None, before[name], after[name]).ratio()
        assert f"is {ratio:.3f}," in result.case(name)["failures"][0]["message"]


def test_the_contracts_example(project):
    shutil.copytree(ROOT / "examples" / "contracts", project.root, dirs_exist_ok=True)
    assert set(project.trodden("run", "--json").verdicts.values()) == {"PASS"}
    eager = project.trodden("run", "--json", "--model", "eager", code=1)
    assert eager.verdicts == {"recent-order": "PASS", "old-order": "FAILED"}
    assert {"trace.must_not_call", "mock_mode"} <= {
        failure["rule"] for failure in eager.case("old-order")["failures"]
    }
