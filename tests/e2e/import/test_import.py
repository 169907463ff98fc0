"""Runs that already happened, from message logs, spans and events."""

import json

import pytest
from harness import ROOT, call, data_file, event_lines, output

OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Refund order 7"},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {
                "id": "c1",
                "type": "function",
                "function": {"name": "issue_refund", "arguments": '{"order": 7}'},
            }
        ],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "sent"},
    {"role": "assistant", "content": "Refunded."},
]
ANTHROPIC = [
    {"role": "user", "content": "Refund order 7"},
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c1", "name": "issue_refund", "input": {"order": 7}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "sent"}]},
    {"role": "assistant", "content": [{"type": "text", "text": "Refunded."}]},
]
RESPONSES = [
    {"type": "function_call", "call_id": "c1", "name": "issue_refund", "arguments": '{"order": 7}'},
    {"type": "function_call_output", "call_id": "c1", "output": "sent"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Refunded."}]},
]
BEDROCK = [
    {"role": "user", "content": [{"text": "Refund order 7"}]},
    {
        "role": "assistant",
        "content": [{"toolUse": {"toolUseId": "c1", "name": "issue_refund", "input": {"order": 7}}}],
    },
    {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"text": "sent"}]}}]},
    {"role": "assistant", "content": [{"text": "Refunded."}]},
]
GEMINI = [
    {"role": "user", "parts": [{"text": "Refund order 7"}]},
    {"role": "model", "parts": [{"functionCall": {"name": "issue_refund", "args": {"order": 7}}}]},
    {
        "role": "user",
        "parts": [{"functionResponse": {"name": "issue_refund", "response": {"result": "sent"}}}],
    },
    {"role": "model", "parts": [{"text": "Refunded."}]},
]
EVENTS = [
    {"type": "start", "input": "Refund order 7"},
    call("issue_refund", {"order": 7}, result="sent"),
    output("Refunded."),
    {"type": "end"},
]


def span(number, parent, attributes):
    return {
        "traceId": "ab" * 16,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": "span",
        "startTimeUnixNano": str(1_700_000_000 * 10**9 + number),
        "endTimeUnixNano": str(1_700_000_001 * 10**9),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
    }


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


ROOT_SPAN = span(
    1, 0, {"openinference.span.kind": "AGENT", "input.value": "Refund order 7", "output.value": "Refunded."}
)
TOOL_SPAN = span(
    2,
    1,
    {
        "openinference.span.kind": "TOOL",
        "tool.name": "issue_refund",
        "input.value": '{"order": 7}',
        "output.value": "sent",
    },
)
FORMS = {
    "openai lines": event_lines([{"messages": OPENAI}]),
    "anthropic array": json.dumps([{"messages": ANTHROPIC}], indent=2),
    "one conversation": json.dumps(OPENAI, indent=2),
    "a message a line": event_lines(ANTHROPIC),
    "lists of messages": json.dumps([OPENAI]),
    "under another name": json.dumps({"score": [1], "traj": OPENAI}, indent=2),
    "request and reply": json.dumps(
        {"messages": OPENAI[:-1], "response": {"choices": [{"message": OPENAI[-1]}]}}
    ),
    "a reply as text": json.dumps({"messages": ANTHROPIC[:-1], "output": "Refunded."}),
    "input and output": json.dumps({"input": [OPENAI[1], *RESPONSES[:-1]], "output": RESPONSES[-1:]}),
    "input as text": json.dumps({"input": "Refund order 7", "output": RESPONSES}),
    "bedrock": json.dumps({"messages": BEDROCK}),
    "gemini": json.dumps({"contents": GEMINI}),
    "events": event_lines(EVENTS),
    "events after a log": "starting up\n" + event_lines(EVENTS),
    "otlp": json.dumps(export(TOOL_SPAN, ROOT_SPAN), indent=2),
    "otlp lines": event_lines([export(TOOL_SPAN), export(ROOT_SPAN)]),
}


def stored(project):
    listed = project.trodden("log", "--json", "--limit", "999").json["runs"]
    return [project.trodden("show", run["id"], "--json").json for run in reversed(listed)]


def calls_of(run):
    return [
        (step["name"], step["args"], step.get("result"))
        for step in run["steps"]
        if step["type"] == "tool_call"
    ]


@pytest.mark.parametrize("from_windows", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_run(project, form, from_windows):
    text = "\ufeff" + FORMS[form].replace("\n", "\r\n") + "\r\n" if from_windows else FORMS[form]
    project.trodden("import", project.write("runs.txt", text.encode()))
    (run,) = stored(project)
    assert (run["input"], run["answer"], run["verdict"]) == ("Refund order 7", "Refunded.", None)
    assert calls_of(run) == [("issue_refund", {"order": 7}, "sent")]


@pytest.mark.parametrize("flags", [[], ["--baseline"]])
@pytest.mark.parametrize("form", ["openai lines", "anthropic array", "events", "otlp"])
def test_everything_imported_is_redacted(project, form, flags):
    secret = "sk-" + "a1B2" * 10
    text = FORMS[form].replace("Refund", secret).replace("sent", secret).replace("order", f"{secret} ")
    source = project.write("../runs.txt", text.encode())
    result = project.trodden("import", source, *flags)
    written = b"".join(project.files(".").values()).decode(errors="replace")
    assert "[REDACTED]" in written
    assert "a1b2a1b2" not in (written + str(list(project.files("."))) + result.out + result.err).lower()


def test_paths_pick_and_join_messages_and_ids(project):
    record = {"meta": {"ticket": 7, "try": "a"}, "request": {"messages": OPENAI[:-1]}, "reply": OPENAI[-1]}
    paths = [
        "--messages",
        "request.messages",
        "--messages",
        "reply",
        "--id",
        "$.meta.ticket",
        "--id",
        "meta.try",
    ]
    project.trodden("import", project.write("log.json", record), *paths, "--suite", "prod", "--tag", "may")
    (run,) = stored(project)
    assert (run["suite"], run["case"], run["tags"], run["answer"]) == ("prod", "7-a", ["may"], "Refunded.")
    assert "--messages" in project.trodden("import", "log.json", code=2).err


GOOD = json.dumps({"messages": OPENAI})


@pytest.mark.parametrize("flags", [[], ["--baseline"]])
@pytest.mark.parametrize(
    ("text", "place"),
    [
        (f"{GOOD}\n\n{GOOD[:40]}\n{GOOD}\n", "log:3:"),
        (f"{GOOD[:41]}\n{GOOD}\n", "log:1:"),
        (f'{GOOD}\n{{"messages": [5]}}\n', "log:2:"),
        (f'{GOOD}\n{{"messages": []}}\n', "log:2:"),
        (f'[\n{GOOD},\n\n  {{"note": "[,\\"{{"}}\n]', "log:4: record 2:"),
        (f"[\n{GOOD},\n{GOOD}\n{GOOD}]", "line 4"),
        (event_lines([*EVENTS, EVENTS[0], {"type": "tool_call"}]), "log:6:"),
        (event_lines(EVENTS) + '{"type": "sta', "log:5:"),
        (event_lines([export(ROOT_SPAN), {"resourceSpans": 5}]), "log:2:"),
        (json.dumps(EVENTS), "events must be one a line"),
        ("", "holds no runs"),
        ("[]", "holds no runs"),
    ],
    ids=range(12),
)
def test_a_bad_record_is_named_by_line_and_nothing_is_imported(project, text, place, flags):
    project.write("log", text.encode())
    assert place in project.trodden("import", "log", *flags, code=2).err
    assert list(project.files(".")) == ["log"]


def test_a_file_that_has_grown_adds_only_its_new_runs(project):
    failed = [{"type": "start", "case": "b"}, {"type": "error", "message": "no luck"}, {"type": "end"}]
    project.trodden("import", project.write("trace", event_lines(EVENTS * 2).encode()))
    grown = project.write("trace", event_lines(EVENTS * 3 + failed).encode())
    assert "Imported 2 runs (2 already stored)" in project.trodden("import", grown).out
    assert [run["verdict"] for run in stored(project)] == [None, None, None, "ERROR"]

    assert "no luck" in project.trodden("import", grown, "--baseline").err
    (name,) = [name for name in project.files() if not name.endswith(".results.json")]
    assert json.loads(project.read(name))["variants"][0]["count"] == 3
    assert set(
        project.trodden(
            "run", "--json", "--", "cat", project.write("t", FORMS["events"].encode())
        ).verdicts.values()
    ) == {"PASS"}


def test_imported_conversations_become_cases_that_catch_a_regression(project):
    project.configure()
    project.trodden("import", project.write("log.json", [{"id": "refund", "messages": OPENAI}]), "--baseline")
    assert json.loads(project.read("baselines/cases.jsonl"))["input"] == "Refund order 7"
    project.script("refund", *EVENTS[1:3])
    project.trodden("run")
    project.script("refund", call("issue_refund", {"order": 8}), output("Refunded."))
    assert project.trodden("run", "--json", code=1).verdicts == {"refund": "REGRESSED"}

    before = project.files()
    project.write("log.json", project.read("log.json").replace(": 7}", ": 8}"))
    assert "Skipped 1 case" in project.trodden("import", "log.json", "--baseline").out
    assert project.files() == before
    project.trodden("import", "log.json", "--baseline", "--update")
    project.trodden("run")


def test_the_airline_conversations_keep_exactly_their_tool_calls(project):
    source = data_file("tau-airline-gpt-4o.json")
    project.trodden("import", source, "--messages", "traj", "--id", "task_id", "--id", "trial")
    imported = {run["case"]: calls_of(run) for run in stored(project)}
    records = json.loads(source.read_text())
    assert len(imported) == len(records) == 200
    for record in records:
        made = [made["function"] for message in record["traj"] for made in message.get("tool_calls") or []]
        expected = [(function["name"], json.loads(function["arguments"])) for function in made]
        assert [found[:2] for found in imported[f"{record['task_id']}-{record['trial']}"]] == expected

    project.trodden("import", source, "--id", "task_id", "--baseline")
    rows = [json.loads(line) for line in project.read("baselines/cases.jsonl").splitlines()]
    assert len(rows) == 50 and len(rows[0]["turns"]) > 1
    for row in rows:
        variants = json.loads(project.read(f"baselines/default/{row['id']}.json"))["variants"]
        assert sum(variant["count"] for variant in variants) == 4


def test_a_trace_from_ordinary_use_becomes_the_baseline_of_the_same_script(project):
    project.env["PYTHONPATH"] = str(ROOT / "src/sdk/python")
    agent = """
        import os, trodden

        @trodden.record("support")
        def agent(question):
            trodden.tool_call("issue_refund", {"amount": int(os.environ.get("AMOUNT", 49))})
            return "Refunded."

        agent("Refund order 7")
    """
    project.write("agent.py", agent)
    for _ in range(2):
        project.command("python3", "agent.py", env={"TRODDEN_TRACE": "trace.jsonl"})
        assert "Imported 1 run" in project.trodden("import", "trace.jsonl").out
    project.trodden("promote", stored(project)[0]["id"])
    project.trodden("run", "agent.py")
    project.trodden("run", "agent.py", env={"AMOUNT": "490"}, code=1)


def test_an_imported_conversation_is_played_turn_by_turn(project):
    project.env["PYTHONPATH"] = str(ROOT / "src/sdk/python")
    project.write("agent.py", "def reply(request):\n    return f'Noted {len(request.history)}'\n")
    project.configure(agent={"entrypoint": "agent:reply"})
    said = [("user", "Hello"), ("assistant", "Noted 0"), ("user", "Goodbye"), ("assistant", "Noted 2")]
    project.trodden(
        "import", project.write("chat.json", [{"role": role, "content": text} for role, text in said])
    )
    (run,) = stored(project)
    assert list(project.trodden("rerun", run["id"], "--json").verdicts.values()) == ["PASS"]
    project.trodden("promote", run["id"])
    assert list(project.trodden("run", "--json").verdicts.values()) == ["PASS"]


def test_brooders_first_schema_and_its_stand_ins_for_other_steps(project):
    steps = [
        {"kind": "turn", "name": "turn"},
        {"kind": "tool", "name": "handoff", "args": {"from": "triage", "to": "billing"}},
        {"kind": "tool", "name": "guardrail", "args": {"name": "pii", "triggered": False}},
        {"kind": "tool", "name": "llm:openai", "result": "Done."},
        {"kind": "final", "name": "final", "result": "Done."},
    ]
    inputs = {"args": [1, 2], "kwargs": {}}
    run = {"agent": "desk", "case_id": "e1ded4", "inputs": inputs, "trajectory": steps, "output": "Done."}
    project.write(".brooder/baselines/desk/e1ded4.json", run)
    project.write(
        "brooder.yaml", "judge: {mode: llm, model: small, temperature: 0.5}\nnormalize: {ignore: [a b]}\n"
    )
    said = project.trodden("import", "brooder.yaml").out
    assert "judge.temperature was not carried over" in said and "case ids were kept" in said
    assert "model: small" in project.read("trodden.yaml")
    (variant,) = json.loads(project.read("baselines/desk/e1ded4.json"))["variants"]
    assert [step["type"] for step in variant["steps"]] == ["llm_call", "handoff", "guardrail", "message"]

    project.write("trodden.yaml", "jobs: 2\n")
    assert "model: small" in project.trodden("import", ".").out
    assert project.read("trodden.yaml") == "jobs: 2\n"


@pytest.mark.parametrize("key", ["content", "parts"])
def test_a_tool_call_in_an_unknown_form_is_refused(project, key):
    reply = {"role": "assistant", key: [{"type": "tool-call", "toolName": "pay", "args": {}}]}
    project.write("log", event_lines([{"messages": OPENAI}, {"messages": [OPENAI[1], reply]}]))
    error = project.trodden("import", "log", code=2).err
    assert "log:2:" in error
    assert "'tool-call'" in error


def test_a_conversation_with_no_reply_is_no_baseline(project):
    project.write("log", {"messages": OPENAI[:2], "elsewhere": OPENAI[-1]})
    assert "--messages" in project.trodden("import", "log", "--baseline", code=2).err
    assert not project.files()


def test_different_inputs_are_one_case_only_by_a_chosen_id(project):
    other = [{"role": "user", "content": "Refund order 8"}, *OPENAI[2:]]
    project.write("log", event_lines({"id": 1, "messages": messages} for messages in (OPENAI, other)))
    assert "different inputs" in project.trodden("import", "log", "--baseline", code=2).err
    assert not project.files()
    assert "different inputs" in project.trodden("import", "log", "--baseline", "--id", "id").err


def test_a_function_call_with_no_name_is_refused(project):
    project.write("log", {"input": "Refund", "output": [RESPONSES[0] | {"name": None}]})
    assert "has no name" in project.trodden("import", "log", code=2).err


def start(case, **fields):
    return {"type": "start", "case": case} | fields


END = {"type": "end"}


@pytest.mark.parametrize(
    ("events", "cut"),
    [
        ([start("a"), output("x"), END, start("b"), call("pay")], ["b"]),
        ([start("a"), call("pay"), start("b"), output("end"), END], ["a"]),
        (
            [start("a", scope=1), output("x"), start("b", scope=2), start("c", scope=3), END | {"scope": 1}],
            ["b", "c"],
        ),
        ([start("a"), output("x"), start("b"), output("x")], []),
        ([start("a", scope="1"), output("start"), END], []),
        ([start("a", scope=1), output("x"), start("b", scope=2), END | {"scope": 1}, END | {"scope": 2}], []),
    ],
)
def test_a_case_that_was_cut_off_is_stored_as_an_error(project, events, cut):
    project.trodden("import", project.write("trace", event_lines(events).encode()).name)
    runs = project.trodden("log", "--json").json["runs"]
    errors = {run["case"]: project.trodden("show", run["id"], "--json").json["error"] or "" for run in runs}
    assert sorted(case for case, error in errors.items() if "the events stop inside" in error) == cut


def test_an_events_file_whose_last_line_is_torn_is_refused(project):
    whole = event_lines([start("a"), output("x"), END, start("b"), call("pay")])
    project.write("trace", whole[:-10].encode())
    assert "trace:5: damaged event" in project.trodden("import", "trace", code=2).err
    assert stored(project) == []
