"""A call, or its arguments, that the agent printed must be read or be an error."""

import json

import pytest
from harness import call, event_lines, output
from outcomes import calls, error_of, run_cases, trajectory_of

REFUND = call("refund", {"amount": 4900})
TEXT = json.dumps(REFUND)
SWALLOWED = {
    "between text": f"[worker-1] {TEXT} (12 ms)",
    "in a list": f"calls=[{TEXT},{TEXT}] in 2s",
    "in an object": json.dumps({"level": "info", "event": REFUND}),
    "in a string": json.dumps({"level": "info", "message": f"sent {TEXT}"}),
    "python": repr(REFUND),
    "misspelled type": TEXT.replace("tool_call", "toolCall"),
    "indented": json.dumps(REFUND, indent=2),
    "before an event": f"{REFUND!r} " + json.dumps({"type": "reasoning", "text": "Next."}),
}


def printing(project, *lines):
    project.write("printed", ("\n".join(lines) + "\n" + event_lines([output("Done.")])).encode())
    return "cat printed"


def arguments_of(project, **fields):
    event = json.dumps({"type": "tool_call", "name": "refund"} | fields)
    return trajectory_of(project, printing(project, event))["steps"][0]["args"]


@pytest.mark.parametrize("key", ["arguments", "input", "parameters", "params", "kwargs"])
def test_arguments_are_read_under_other_names(project, key):
    assert arguments_of(project, **{key: {"amount": 49}}) == {"amount": 49}
    assert arguments_of(project, args={}, **{key: '{"amount": 49}'}) == {"amount": 49}
    assert arguments_of(project, args={"order": 1}, **{key: {"amount": 49}}) == {"order": 1}


def test_positional_and_keyword_arguments_are_both_kept(project):
    assert arguments_of(project, args=[], kwargs={"amount": 49}) == {"amount": 49}
    assert arguments_of(project, args=[7], kwargs={"amount": 49}) == {"args": [7], "amount": 49}


def test_an_unknown_object_in_place_of_the_arguments_is_an_error(project):
    event = {"type": "tool_call", "name": "refund", "payload": {"amount": 49}}
    assert "an object under 'payload'" in error_of(project, printing(project, json.dumps(event)))
    assert arguments_of(project, args={}, payload={"amount": 49}) == {}
    assert arguments_of(project, result={"ok": True}, metadata={"host": "a"}) == {}


@pytest.mark.parametrize("cases", [["a"], None], ids=["declared", "script"])
@pytest.mark.parametrize("line", SWALLOWED.values(), ids=SWALLOWED)
def test_a_call_that_a_log_swallows_is_an_error_unless_it_was_also_read(project, line, cases):
    assert "inside a line of the log" in error_of(project, printing(project, line), cases=cases)
    assert calls(trajectory_of(project, printing(project, line, TEXT), cases=cases)) == ["refund"]


def test_another_call_of_the_same_tool_does_not_count(project):
    other = json.dumps(call("refund", {"amount": 49}))
    assert "a tool_call of refund" in error_of(project, printing(project, other, SWALLOWED["between text"]))


def test_a_call_in_an_answer_on_stdout_is_part_of_the_answer(project):
    project.write("printed", f"I would send {TEXT} next.\n")
    assert TEXT in trajectory_of(project, "cat printed")["answer"]


@pytest.mark.parametrize(
    ("reported", "verdicts"), [([REFUND], {"a": "NEW"}), ([], {"a": "NEW", "main": "ERROR"})]
)
def test_a_script_may_log_the_calls_that_it_appends_to_the_file(project, reported, verdicts):
    project.write(
        "events", event_lines([{"type": "start", "case": "a"}, *reported, output("ok"), {"type": "end"}])
    )
    project.write("log", SWALLOWED["between text"] + "\n")
    result = run_cases(project, 'cat events >> "$TRODDEN_EVENTS"; cat log', cases=None, code=None)
    assert result.verdicts == verdicts
