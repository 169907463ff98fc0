"""Logs of any size work, and events past a limit are refused at once, both under a cap on memory."""

import json
import os
import resource

import pytest
from harness import call, output
from outcomes import echo

MEBIBYTE = 1 << 20
TO_FILE = ' >> "$TRODDEN_EVENTS"'
# A sanitizer reserves terabytes of address space.
SANITIZED = any(name.endswith("SAN_OPTIONS") for name in os.environ)


def run_capped(project, command, megabytes, declared=True):
    def cap():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MEBIBYTE,) * 2)

    cases = {"cases": [{"id": "a", "input": ""}]} if declared else {}
    project.configure(agent={"command": command, "timeout_seconds": 600}, **cases)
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
