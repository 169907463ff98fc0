"""How model traffic is tied to cases, and merged with what the agent reports."""

import sys

import pytest
from harness import ROOT, call
from outcomes import calls, echo, run_cases, trajectory_of

sys.path.insert(0, str(ROOT / "tests" / "sdk"))
from refund_model import ANSWER, RefundModel

OPENAI = {"capture": ["openai"]}
HELPERS = """
import json, os, sys, urllib.request

def emit(type, **fields):
    with open(os.environ["TRODDEN_EVENTS"], "a") as events:
        events.write(json.dumps({"type": type, **fields}) + "\\n")

def ask(messages, scope=""):
    body = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
    headers = {"content-type": "application/json"} | ({"x-trodden-scope": scope} if scope else {})
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]

def converse(question, scope="", between=lambda: None):
    messages = [{"role": "user", "content": question}]
    messages.append(ask(messages, scope))
    between()
    ask([*messages, {"role": "tool", "tool_call_id": "call_1", "content": "refunded"}], scope)
"""


@pytest.fixture(autouse=True)
def model(project):
    project.write("helpers.py", HELPERS)
    with RefundModel() as model:
        project.env |= model.environment()
        yield model


def python(*lines):
    return ["python3", "-c", "\n".join(["from helpers import *", *lines])]


def questions(result):
    return {
        case["id"]: [step["text"] for step in case["trajectory"]["steps"] if step.get("role") == "user"]
        for case in result.json["cases"]
    }


def test_reported_calls_fall_between_the_model_turns_and_appear_once(project):
    agent = python(
        "def tools():",
        "    emit('tool_call', name='verify_identity')",
        "    emit('tool_call', name='issue_refund', args={'order': '12345', 'amount': 49}, error='declined')",
        "converse('Refund', between=tools)",
        "emit('tool_call', name='write_audit_log')",
    )
    run = trajectory_of(project, agent, **OPENAI)
    steps = [step for step in run["steps"] if step["type"] != "message"]
    assert [step.get("name", "model") for step in steps] == [
        "model",
        "verify_identity",
        "issue_refund",
        "model",
        "write_audit_log",
    ]
    assert (steps[2]["error"], run["answer"]) == ("declined", ANSWER)


@pytest.mark.parametrize(("source", "answer"), [("auto", "printed"), ("model", ANSWER)])
def test_the_answer_of_an_agent_that_sends_no_events(project, source, answer):
    agent = python("converse('Refund')", "print('printed')")
    assert trajectory_of(project, agent, agent={"answer": source}, **OPENAI)["answer"] == answer


def test_a_request_right_after_start_belongs_to_that_case(project):
    agent = python("for n in range(20):", "    emit('start', case=n)", "    converse(str(n))")
    assert questions(run_cases(project, agent, cases=None, **OPENAI)) == {str(n): [str(n)] for n in range(20)}


def test_a_workers_traffic_goes_to_each_case_in_turn(project):
    agent = python(
        "for line in sys.stdin:", "    converse(json.loads(line)['input'])", """    print('{"type":"end"}')"""
    )
    result = run_cases(project, agent, "abcd", agent={"worker": True}, jobs=2, **OPENAI)
    assert questions(result) == {name: [name] for name in "abcd"}


def test_overlapping_cases_need_the_scope_header(project):
    both = ["emit('start', case='a', scope='1')", "emit('start', case='b', scope='2')"]
    result = run_cases(
        project, python(*both, "converse('b', '2')", "converse('a', '1')"), cases=None, **OPENAI
    )
    assert questions(result) == {"a": ["a"], "b": ["b"]}
    swallowed = python(*both, "try: converse('whose')", "except OSError: pass")
    result = run_cases(project, swallowed, cases=None, code=3, **OPENAI)
    assert all("x-trodden-scope" in result.case(name)["error"] for name in "ab")


def test_an_agent_that_bypasses_the_gateway_is_an_error(project):
    agent = python(
        "os.environ['OPENAI_BASE_URL'] = os.environ['MODEL_URL']", "converse('Refund')", "print('done')"
    )
    result = run_cases(project, agent, "ab", code=3, **OPENAI)
    assert all("base_url in code" in result.case(name)["error"] for name in "ab")


def test_a_case_may_need_no_model_where_another_does(project):
    agent = python("if os.environ['TRODDEN_CASE'] == 'refund': converse('Refund')", "print('Hello')")
    result = run_cases(project, agent, ["greeting", "refund"], jobs=1, **OPENAI)
    assert result.verdicts == {"greeting": "NEW", "refund": "NEW"}
    project.trodden("approve")
    assert project.trodden("run", "--json", "--case", "greeting").verdicts == {"greeting": "PASS"}


def test_a_case_that_reports_its_own_steps_needs_no_traffic(project):
    assert calls(trajectory_of(project, echo(call("get_order")), **OPENAI)) == ["get_order"]


def test_a_script_that_a_stale_case_brings_down_is_stale(project):
    agent = python(
        "for name in 'ab':",
        "    emit('start', case=name)",
        "    try: converse(os.environ.get('QUESTION', name))",
        "    finally: emit('end')",
    )
    project.configure(agent={"command": agent}, **OPENAI)
    project.trodden("record")
    result = project.trodden("run", "--replay", "--json", env={"QUESTION": "another"}, code=1)
    assert result.verdicts == {"a": "STALE"}
    assert "ended with default/a" in result.json["notes"][0]
    unselected = project.trodden(
        "run", "--replay", "--json", "--case", "b", env={"QUESTION": "another"}, code=3
    )
    assert unselected.verdicts == {"main": "ERROR"}
