"""What an agent is given, and what is made of what it writes."""

import json

import pytest
from harness import call, event_lines, output
from outcomes import answers, calls, echo, error_of, run_cases, trajectory_of

TO_FILE = ' >> "$TRODDEN_EVENTS"'


def test_the_request_is_one_line_on_stdin(project):
    case = {"id": "refund", "input": {"order": 12345}}
    answer = trajectory_of(project, "cat", cases=[case], suite="support", flags=["--model", "small"])[
        "answer"
    ]
    assert json.loads(answer) == {
        "protocol": 1,
        "suite": "support",
        "case": "refund",
        "input": {"order": 12345},
        "run": 0,
        "model": "small",
        "mocks": {},
        "turns": None,
    }


def test_the_environment_names_the_case_and_forgets_an_outer_run(project):
    names = (
        "TRODDEN TRODDEN_SUITE TRODDEN_CASE TRODDEN_RUN TRODDEN_WORKER GIT_INDEX_FILE PYTHONUNBUFFERED OWN"
    )
    command = "echo " + ",".join(f"${name}" for name in names.split())
    outer = {"TRODDEN_CASE": "outer", "TRODDEN_WORKER": "1", "GIT_INDEX_FILE": "index"}
    options = {"agent": {"env": {"OWN": "x"}}, "env": outer}
    assert trajectory_of(project, command, **options)["answer"] == "1,default,a,0,,,1,x"
    assert trajectory_of(project, command, cases=None, **options)["answer"] == "1,,,0,,,1,x"


def test_mocks_reach_an_agent_that_takes_bare_input(project):
    case = {"id": "a", "input": "hi", "mocks": {"get_order": {"output": 7}}, "mock_mode": "required"}
    run = trajectory_of(project, 'cat "$TRODDEN_REQUEST"', cases=[case], agent={"stdin": "input"})
    request = json.loads(run["answer"])
    assert (request["mocks"], request["mock_mode"]) == (case["mocks"], "required")


def test_bare_input(project):
    cases = [{"id": "text", "input": "héllo"}, {"id": "json", "input": {"a": [1]}}]
    result = run_cases(project, 'read -r line && echo "<$line>"', cases, agent={"stdin": "input"})
    assert answers(result) == {"text": "<héllo>", "json": '<{"a":[1]}>'}


def test_input_in_an_argument_meets_no_shell(project):
    text = "$(touch made); 'a b' {{ input }}"
    command = ["printf", "%s|", "q={{ input }}", "{{input}}", "{{ other }}"]
    run = trajectory_of(project, command, cases=[{"id": "a", "input": text}])
    assert run["answer"] == f"q={text}|{text}|{{{{ other }}}}|"
    assert not (project.root / "made").exists()


@pytest.mark.parametrize("text", ["x" * 3_000_000, "a\0b"], ids=["long", "nul"])
def test_input_that_cannot_be_an_argument_fails_its_case(project, text):
    project.write("cases.jsonl", json.dumps({"id": "a", "input": text}))
    assert "stdin: input" in error_of(project, ["echo", "{{ input }}"], cases=None, dataset="cases.jsonl")


def test_every_kind_of_event(project):
    run = trajectory_of(
        project,
        echo(
            {"type": "start", "case": "ignored", "framework": "own"},
            {"type": "message", "role": "user", "text": "hi"},
            {"type": "llm_call", "model": "m", "input_tokens": 10, "output_tokens": 2, "cost_usd": 0.25},
            {"type": "reasoning", "text": "think"},
            call("a", '{"n": 123456789012345678901234567890}', id="1", batch="x", unknown=1),
            call("b", "{not json", batch="x", agent="helper", effect="read", latency_ms=1.6),
            {"type": "tool_result", "id": "1", "result": [1]},
            {"type": "tool_result", "name": "b", "error": "no"},
            {"type": "handoff", "to": "billing", "from": "triage"},
            {"type": "route", "to": "refunds"},
            {"type": "guardrail", "name": "pii", "triggered": False},
            {"type": "llm_call", "total_tokens": 30, "cost_usd": 0.5},
            output({"ok": True}),
            {"type": "end"},
        ),
    )
    kinds = "message llm_call reasoning tool_call tool_call handoff route guardrail llm_call"
    assert [step["type"] for step in run["steps"]] == kinds.split()
    assert run["steps"][3:5] == [
        call("a", {"n": 123456789012345678901234567890}, result=[1], batch=1),
        call("b", "{not json", error="no", batch=1, agent="helper", effect="read", usage={"latency_ms": 2}),
    ]
    assert (run["usage"]["total_tokens"], run["usage"]["cost_usd"]) == (42, 0.75)
    assert run["answer"] == {"ok": True}


@pytest.mark.parametrize("cases", [["a"], None], ids=["declared", "script"])
def test_events_on_stdout_come_before_those_in_the_file(project, cases):
    command = f"{echo(call('in_file'))}{TO_FILE}; sleep 0.1; {echo(call('printed'))}"
    assert calls(trajectory_of(project, command, cases=cases)) == ["printed", "in_file"]


SAID = {"type": "message", "role": "assistant", "text": "said"}


@pytest.mark.parametrize(
    ("events", "source", "answer"),
    [
        ([], "auto", "printed"),
        ([SAID], "auto", "said"),
        ([call("a")], "auto", None),
        ([SAID], "stdout", "printed"),
        ([SAID], "model", "said"),
        ([output("first"), output("last"), SAID], "stdout", "last"),
    ],
)
def test_where_the_answer_comes_from(project, events, source, answer):
    command = f"echo printed; echo noise >&2; {echo(*events)}"
    assert trajectory_of(project, command, agent={"answer": source})["answer"] == answer


def test_logs_around_events_are_harmless(project):
    lines = (
        b'\xff\xfe\x00\n{"level":"info"}\r\n50%...' + event_lines([call("a")]).encode() + b'{"type":"new"}\n'
    )
    project.write("printed", lines + json.dumps(output("done")).encode())
    run = trajectory_of(project, "cat printed; cat printed >&2")
    assert (calls(run), run["answer"]) == (["a"], "done")


@pytest.mark.parametrize("channel", ["", TO_FILE], ids=["stdout", "file"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"type":"tool_call","name":"issue_ref', '"name":"issue_ref'),
        ('{"type":"output","value":NaN}', "NaN is not a JSON value"),
        ('{"type":"output","value":-Infinity}', "Infinity is not a JSON value"),
        ('{"type":"tool_call","tool":"a"}', "has no 'name'"),
        ('{"type":"error","message":"out of credit"}', "out of credit"),
    ],
)
def test_a_bad_event_is_an_error_that_names_the_cause(project, channel, line, cause):
    assert cause in error_of(project, f"{echo(call('a'))}; printf %s '{line}'{channel}")


DELETE = '{"type":"tool_call","name":"delete_account"}'
DELETE_SORTED = '{"args":{},"name":"delete_account","type":"tool_call"}'
REPLY = '{"id":"msg_1","type":"message","role":"assistant","content":[]}'


def printing(project, line):
    project.write("printed", line + "\n" + event_lines([output("Done.")]))
    return "cat printed"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"Working... {DELETE}done", "delete_account"),
        (f"Working... {DELETE} done", "delete_account"),
        (f"step 1 {DELETE_SORTED}[INFO] done", "delete_account"),
        (f"50%{DELETE} 60%", "delete_account"),
        (f"50% {DELETE}\r60%", "delete_account"),
        (f'log {DELETE}{{"level":"info"}}', "delete_account"),
        (f"log {DELETE}{REPLY}", "delete_account"),
        (f"log {REPLY} and {DELETE[:-2]}", "delete_account"),
        (f'log {{"level":"info","text":{DELETE}done', "delete_account"),
        (f"log {DELETE_SORTED[:-1]}", "delete_account"),
        ('log {"type":"tool_ca', "tool_ca"),
        ('Working... {"type":"tool_call","name":"a","args":{"x":NaN}}', "NaN is not a JSON value"),
        ('Working... {"type":"tool_call","name":"a","args":{"x":NaN}}done', "NaN is not a JSON value"),
        (f"\x1b[32m{DELETE[:-2]}\x1b[0m", "delete_account"),
    ],
)
def test_an_event_that_a_log_tears_is_an_error(project, line, cause):
    assert cause in error_of(project, printing(project, line))


@pytest.mark.parametrize(
    "line",
    [
        f"\x1b[32m{DELETE}\x1b[0m",
        f"\x1b[2K\x1b[1;34mWorking...\x1b[0m {DELETE_SORTED}\x1b[K\r",
        DELETE.replace('"type"', '\x1b[34;1m"type"\x1b[0m'),
    ],
)
def test_an_event_in_colour_is_read(project, line):
    assert calls(trajectory_of(project, printing(project, line))) == ["delete_account"]


@pytest.mark.parametrize(
    "line",
    [
        f"sent {DELETE} to the server",
        f"The model wrote `{DELETE}`, then <call>{DELETE_SORTED}</call>.",
        f"calls=[{DELETE},{DELETE}] in 2s",
        f"Waiting... {REPLY}done",
        f"\x1b[2m{REPLY}\x1b[0m",
        f"reply: {REPLY[:-9]}...",
        'reply: {"output":[{"type":"reasoning","id":"r"},{"type":"message","id":"m","cont...',
        'schema: {"type":"object","proper...',
    ],
)
def test_a_log_that_quotes_an_object_is_a_log(project, line):
    assert calls(trajectory_of(project, printing(project, f"{DELETE}\n{line}"))) == ["delete_account"]


@pytest.mark.parametrize("piece", ['{"a":', "{", " ", "\x1b[", '\\"', f" {DELETE} ", f"x{REPLY}"])
def test_a_long_log_is_searched_for_events_in_linear_time(project, piece):
    line = f"log {DELETE} " + piece * (4_000_000 // len(piece)) + " end"
    (case,) = run_cases(project, printing(project, line), code=None, agent={"timeout_seconds": 20}).json[
        "cases"
    ]
    assert "timed out" not in (case["error"] or "")


@pytest.mark.parametrize("command", ["true", "echo only a log >&2", "echo", echo({"type": "end"})])
@pytest.mark.parametrize("cases", [["a"], None], ids=["declared", "script"])
def test_an_agent_that_reports_nothing_is_an_error(project, command, cases):
    assert "reported nothing" in error_of(project, command, cases=cases)


def test_removing_the_events_file_is_an_error(project):
    assert "Only append" in error_of(project, 'echo answer; rm "$TRODDEN_EVENTS"')


def test_secrets_are_gone_from_events_logs_and_errors(project):
    secrets = ["from-the-environment", "sk-" + "A1b2" * 8, "123-45-6789"]
    text = " ".join(secrets)
    events = [
        call("a", json.dumps({text: text}), result=text, error=text),
        {"type": "error", "message": text},
    ]
    command = f"""echo {text} >&2; {echo(*events)}; printf '{{"type":"output","value":"{text}'"""
    options = {"env": {"SHOP_TOKEN": secrets[0]}, "redact": [r"\d{3}-\d{2}-\d{4}"]}
    result = run_cases(project, command, [{"id": "a", "input": text}], code=3, **options)
    assert "[REDACTED] [REDACTED] [REDACTED]" in result.case("a")["log"]
    stored = b"".join(project.files(".trodden").values()).decode(errors="replace")
    assert not [secret for secret in secrets if secret in result.out + result.err + stored]


@pytest.mark.parametrize(
    "line",
    [
        json.dumps(output("Refunded."), indent=2),
        repr(output("Refunded.")),
    ],
    ids=["indented", "python"],
)
def test_record_warns_of_a_log_that_was_meant_as_an_event(project, line):
    project.write("printed", line + "\n" + json.dumps(output("Done.")) + "\n")
    assert "warning: this was taken for a log" in project.trodden("record", "--", "cat", "printed").out
