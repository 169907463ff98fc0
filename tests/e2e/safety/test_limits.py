"""Logs of any size work, and what is past a limit is refused at once, both under a cap on memory or work."""

import hashlib
import json
import os
import resource

import pytest
from harness import ROOT, call, event_lines, output
from outcomes import echo, trajectory_of

MEBIBYTE = 1 << 20
GIBIBYTE = 1 << 30
TO_FILE = ' >> "$TRODDEN_EVENTS"'
# A sanitizer reserves terabytes of address space.
SANITIZED = any(name.endswith("SAN_OPTIONS") for name in os.environ)


def run_capped(project, command, megabytes, declared=True, **settings):
    def cap():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MEBIBYTE,) * 2)

    cases = {"cases": [{"id": "a", "input": ""}]} if declared else {}
    project.configure(agent={"command": command, "timeout_seconds": 600}, **cases, **settings)
    process = project.start("run", "--json", preexec_fn=cap)
    out, err = process.communicate(timeout=280)
    assert process.returncode in (1, 3), err
    (case,) = json.loads(out)["cases"]
    return case


def filler(size):
    return f"head -c {size} /dev/zero | tr '\\0' x"


@pytest.mark.parametrize(
    "logs",
    [
        f"yes {'x' * 999} | head -c 200000000",
        filler(200_000_000),
        f"printf '{{'; {filler(200_000_000)}",
        f"{filler(200_000_000)} >&2",
    ],
    ids=["lines", "one line", "one line that opens a brace", "stderr"],
)
def test_200_megabytes_of_logs(project, logs):
    case = run_capped(project, f"{logs}; {echo(output('done'))}", 150)
    assert (case["verdict"], case["trajectory"]["answer"]) == ("NEW", "done")
    assert len(case.get("log", "")) < 10_000


def test_an_answer_on_stdout_is_limited_as_a_line_is(project):
    assert "limit of 16 MiB" in run_capped(project, filler(16 * MEBIBYTE + 1), 150)["error"]


@pytest.mark.parametrize("channel", ["", TO_FILE], ids=["stdout", "file"])
def test_a_line_past_the_limit_is_refused_before_it_ends(project, channel):
    command = f"""(printf '{{"type":"output","value":"'; {filler(16 * MEBIBYTE)}){channel}; sleep 600"""
    assert "limit of 16 MiB" in run_capped(project, command, 150)["error"]


def test_a_line_at_the_limit_is_read(project):
    opening = '{"type":"output","value":1,"unknown":"'
    command = f"""printf '{opening}'; {filler(16 * MEBIBYTE - len(opening) - 2)}; echo '"}}'"""
    assert run_capped(project, command, 300)["verdict"] == "NEW"


@pytest.mark.parametrize(("depth", "verdict"), [(256, "NEW"), (257, "ERROR"), (1_000_000, "ERROR")])
def test_nesting(project, depth, verdict):
    project.write("event", '{"type":"output","value":' + "[" * (depth - 1) + "]" * (depth - 1) + "}")
    case = run_capped(project, "cat event", 150)
    assert case["verdict"] == verdict
    assert verdict == "NEW" or "limit of 256 levels" in case["error"]


@pytest.mark.parametrize(
    ("before", "channel", "declared"),
    [("true", "", True), ("true", TO_FILE, True), (echo({"type": "start", "case": "a"}), "", False)],
    ids=["stdout", "file", "script"],
)
def test_one_step_too_many_is_refused_while_the_agent_runs(project, before, channel, declared):
    command = f"{before}; yes '{json.dumps(call('a'))}' | head -n 100001{channel}; sleep 600"
    assert "limit of 100,000 steps" in run_capped(project, command, 400, declared)["error"]


@pytest.mark.slow
def test_too_many_bytes_of_events(project):
    project.write("event", json.dumps(call("a", unknown="x" * 8 * MEBIBYTE)) + "\n")
    assert "limit of 256 MiB" in run_capped(project, "while cat event; do :; done", 400)["error"]


SPAN_EXPORTER = """
    import os, urllib.request

    def field(number, content):
        size = bytes(len(content) >> shift & 127 | 128 for shift in (0, 7, 14, 21)) + b"\\0"
        return bytes([number << 3 | 2]) + size + content

    span = field(1, field(2, field(2, field(1, b"t" * 16) + field(2, b"s" * 8))))
    # A field that OTLP does not have counts towards the limit, and costs nothing to decode.
    padded = span + field(15, bytes((16 << 20) - len(span) - 6))
    url = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
    for body in [padded] * 64 + [span]:
        urllib.request.urlopen(urllib.request.Request(url, body, {"content-type": "application/x-protobuf"})).read()
"""


@pytest.mark.slow
def test_too_many_bytes_of_spans(project):
    project.write("export.py", SPAN_EXPORTER)
    case = run_capped(project, "python3 -S export.py", 400, declared=False, capture=["otel"])
    assert "limit of 1 GiB of spans" in case["error"]


def refusal(project, *arguments):
    """The error of a command that has a second of processor time, which is too little to read a gibibyte."""

    def cap():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

    process = project.start(*arguments, preexec_fn=cap)
    out, err = process.communicate(timeout=280)
    assert process.returncode == 2, out + err
    return err


def sparse(project, name, size, opening=""):
    os.truncate(project.write(name, opening), size)


def test_a_yaml_file_may_have_16_mebibytes(project):
    text = b"agent: {command: 'true'}\ncases: [{id: a}]\n#".ljust(16 * MEBIBYTE, b"x")
    project.write("trodden.yaml", text)
    project.trodden("validate")
    project.write("trodden.yaml", text + b"x")
    assert "trodden.yaml: larger than the limit of 16 MiB" in refusal(project, "validate")


def nested(depth, inner=""):
    return "[" * depth + inner + "]" * depth


def declare_input(project, text):
    """The input lies three levels down."""
    project.write("trodden.yaml", f"agent: {{command: 'echo x'}}\ncases:\n  - id: a\n    input: {text}\n")


def test_yaml_nested_to_the_limit_is_recorded_and_read_back(project):
    declare_input(project, nested(253))
    project.trodden("record")
    assert project.trodden("run", "--json").case("a")["input"] == json.loads(nested(253))


@pytest.mark.parametrize(
    "text",
    [nested(254), nested(100_000), f"[&deep {nested(200)}, {nested(53, '*deep')}]"],
    ids=["by one", "by far", "through an alias"],
)
def test_yaml_nested_past_the_limit(project, text):
    declare_input(project, text)
    assert "trodden.yaml:4: nested deeper than the limit of 256 levels" in refusal(project, "validate")


def test_a_dataset_past_its_limits(project):
    project.configure(dataset="cases.jsonl")
    project.write("cases.jsonl", f'{{"id": "a", "input": {nested(255)}}}')
    project.trodden("validate")
    project.write("cases.jsonl", f'{{"id": "a", "input": {nested(256)}}}')
    said = refusal(project, "validate")
    assert "cases.jsonl:1" in said and "limit of 256 levels" in said
    sparse(project, "cases.jsonl", GIBIBYTE + 1)
    assert "cases.jsonl: larger than the limit of 1024 MiB" in refusal(project, "validate")


@pytest.mark.parametrize(
    ("command", "opening"),
    [
        ("import", ""),
        ("import", event_lines([{"type": "start", "case": "a"}, output("done")])),
        ("import --format events", ""),
        ("import --format messages", ""),
        ("import --format otlp", ""),
        ("merge", ""),
        ("approve --from", ""),
    ],
    ids=["import of one line", "import of events", "events", "messages", "otlp", "merge", "approve"],
)
def test_a_file_past_a_gibibyte_is_refused_unread(project, command, opening):
    sparse(project, "large.json", GIBIBYTE + 1, opening)
    assert "large.json: larger than the limit of 1024 MiB" in refusal(project, *command.split(), "large.json")


def test_a_bundle_may_retry_ten_times(project):
    project.write("prompt.md", "Say hello.")
    project.write("dataset.jsonl", event_lines([{"id": "a", "input": {}}]))
    project.write("schema.json", {"type": "object"})
    bundle = {"name": "hello", "prompt_path": "prompt.md", "dataset_path": "dataset.jsonl"}
    bundle |= {"output_contract": {"schema_path": "schema.json"}}
    project.write("bundle.yaml", bundle | {"retries": 10})
    project.trodden("validate", "bundle.yaml")
    project.write("bundle.yaml", bundle | {"retries": 11})
    assert "'retries' must be at most 10" in refusal(project, "validate", "bundle.yaml")


def test_a_workspace_file_past_a_mebibyte_is_stored_as_its_digest(project):
    (project.root / "repo").mkdir()
    command = f"{filler(MEBIBYTE)} >at; {filler(MEBIBYTE + 1)} >past; echo done"
    at, past = (
        step["args"] for step in trajectory_of(project, command, agent={"workspace": "repo"})["steps"]
    )
    assert (at["diff"].count("x"), "sha256" in at) == (MEBIBYTE, False)
    assert past == {"change": "added", "sha256": hashlib.sha256(b"x" * (MEBIBYTE + 1)).hexdigest()}


@pytest.mark.parametrize(
    ("tool", "other", "severity"),
    [("send_email", "get_user", "suspicious"), ("get_user", "send_email", "expected")],
)
def test_changes_past_a_thousand_are_counted_and_hide_none_of_the_other_severity(
    project, tool, other, severity
):
    project.configure(cases=[{"id": "a"}])
    project.script("a", output("done"))
    project.trodden("record")
    for count, further in [(1000, []), (1001, [(f"further_{severity}_changes", "1 more")])]:
        project.script("a", *(call(tool, {"n": n}) for n in range(count)), call(other), output("done"))
        case = project.trodden("run", "--json", code=1).case("a")
        assert case["verdict"] == "REGRESSED"
        tools = [change["tool"] for change in case["changes"]]
        assert (tools.count(tool), tools.count(other)) == (1000, 1)
        assert [(c["kind"], c["detail"]) for c in case["changes"] if c["tool"] is None] == further


@pytest.mark.parametrize(("objects", "reported"), [(2000, {"rows": [[]] * 1998}), (2001, "a table")])
def test_a_python_object_that_leads_to_too_many_is_reported_as_its_text(project, objects, reported):
    program = f"""
        import trodden

        class Table:
            def __init__(self):
                self.rows = [[] for _ in range({objects} - 2)]  # The table and this list count too.

            def __repr__(self):
                return "a table"

        trodden.tool_call("save", {{"table": Table()}})
    """
    project.write("agent.py", program)
    trajectory = trajectory_of(project, "python3 agent.py", env={"PYTHONPATH": str(ROOT / "src/sdk/python")})
    assert trajectory["steps"][0]["args"] == {"table": reported}
