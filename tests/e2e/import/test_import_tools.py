"""Imports of files made by the real brooder, AgentGuard and agent-replay."""

import json
import os
from pathlib import Path

import pytest
from harness import ROOT, python_env

pytestmark = pytest.mark.slow


@pytest.fixture
def tools(project):
    folder = python_env(Path(__file__).with_name("requirements.txt"))
    project.env["PATH"] = f"{folder}{os.pathsep}{project.env['PATH']}"
    project.env["PYTHONPATH"] = str(ROOT / "src/sdk/python")
    return project


BROODER_AGENT = """
    import os, uuid
    import brooder

    @brooder.record("support")
    def agent(question):
        brooder.tool_call("get_order", {"order": question[-1]}, result={"total": 49})
        amount = int(os.environ.get("AMOUNT", 49))
        brooder.tool_call("issue_refund", {"amount": amount, "request_id": uuid.uuid4().hex})
        return "Refunded."

    agent("Refund order 1")
    agent(question="Refund order 2")
"""
BROODER_CONFIG = """
    judge: exact
    runs: 1
    regression_threshold: 2
    normalize:
      tolerance: {temperature: 0.05}
      tools:
        issue_refund: {ignore: [request_id]}
    budget:
      max_duration_ms: 60000
      prices:
        gpt-4o: {input_per_mtok: 2.5, output_per_mtok: 10.0}
    redact:
      keys: [ssn]
      patterns: ['\\d{3}-\\d{2}-\\d{4}']
"""


def test_a_brooder_project_passes_and_then_catches_a_regression(tools):
    tools.write("agent.py", BROODER_AGENT)
    tools.write("brooder.yaml", BROODER_CONFIG)
    tools.command("brooder", "record", "agent.py")
    theirs = tools.files(".brooder")
    said = tools.trodden("import", ".").out
    left_out = [line.split()[:2] for line in said.splitlines() if "not carried over" in line]
    assert sorted(left_out) == [
        ["brooder.yaml:13:", "redact.keys"],
        ["brooder.yaml:3:", "regression_threshold"],
        ["brooder.yaml:5:", "normalize.tolerance"],
    ]
    assert "max_latency_ms: 60000" in tools.read("trodden.yaml")
    assert tools.files(".brooder") == theirs

    tools.write("agent.py", BROODER_AGENT.replace("brooder", "trodden"))
    assert list(tools.trodden("run", "agent.py", "--json").verdicts.values()) == ["PASS", "PASS"]
    regressed = tools.trodden("run", "agent.py", "--json", env={"AMOUNT": "490"}, code=1)
    assert list(regressed.verdicts.values()) == ["REGRESSED", "REGRESSED"]


def test_a_bad_brooder_baseline_leaves_nothing_converted(tools):
    tools.write("agent.py", BROODER_AGENT)
    tools.command("brooder", "record", "agent.py")
    tools.write(".brooder/baselines/support/zz.json", "{")
    assert "zz.json" in tools.trodden("import", ".brooder", code=2).err
    assert not (tools.root / "trodden.yaml").exists() and tools.files() == {}


AGENTGUARD_AGENT = """
    import os
    from agentguard import AgentResult, TraceEvent, Usage

    def run_agent(request):
        booking = TraceEvent(type="tool_call", name="calendar.create_event", input={"time": "5 PM"})
        trace = [TraceEvent(type="routing_decision", name="calendar"), *[booking] * int(os.environ.get("CALLS", 1))]
        return AgentResult(output="Your meeting is booked.", trace=trace, usage=Usage(total_tokens=512, latency_ms=9))
"""


def test_an_agentguard_project_keeps_its_suites_budgets_and_baselines(tools):
    tools.command("agentguard", "init")
    tools.write("agent.py", AGENTGUARD_AGENT)
    tools.command("agentguard", "test", "--update-baseline")
    suite = (
        tools.read("agentguard-tests/sample.yml") + "      regression:\n        compare_to_baseline: true\n"
    )
    tools.write("agentguard-tests/sample.yml", suite.encode())
    tools.write("agentguard.yml", (tools.read("agentguard.yml") + "models:\n  default_model: x\n").encode())

    said = tools.trodden("import", "agentguard.yml").out
    assert [line.split()[1] for line in said.splitlines() if "not carried over" in line] == [
        "project.name",
        "models.default_model",
    ]
    assert "snapshot: false" in tools.read("trodden.yaml")
    assert json.loads(tools.read("baselines/sample-agent/uses_expected_tool.json"))["input"].startswith(
        "Book"
    )
    for calls, code in [("1", 0), ("2", 1)]:
        tools.command("agentguard", "test", env={"CALLS": calls}, code=code)
        tools.trodden("run", env={"CALLS": calls}, code=code)
    failures = tools.trodden("run", "--json", env={"CALLS": "7"}, code=1).json["cases"][0]["failures"]
    assert any("max_tool_calls" in failure["rule"] for failure in failures)

    tools.write("trodden.yaml", tools.read("trodden.yaml").replace("snapshot: false", "snapshot: true"))
    assert tools.trodden("run", "--json").verdicts == {"uses_expected_tool": "PASS"}


REPLAY_AGENT = """
    from contextlib import suppress
    from agent_replay import Recorder

    for order in (1, 2, 3):
        with suppress(KeyError), Recorder(name="support", framework="openai", model="gpt-4o", tags=["prod"]) as run:
            asked = {"messages": [{"role": "user", "content": f"Refund order {order}"}]}
            run.step("llm_call", input=asked).finish(input_tokens=1000, output_tokens=20)
            run.step("tool_call", input={"tool": "issue_refund", "args": {"order": order}}).finish()
            run.step("tool_result").finish(output={"result": "sent with sk-" + "a1B2" * 10})
            if order == 3:
                run.step("tool_result", input={"tool": "never_called"}).finish(error="lost")
                raise KeyError
            run.step("llm_call", input=asked).finish(output={"content": "Refunded."})
        print(run.session.id)
"""


def test_an_agent_replay_database_keeps_steps_usage_and_annotations(tools):
    tools.env["AGENT_REPLAY_DB"] = str(tools.root / "replay.db")
    sessions = tools.command("python", tools.write("agent.py", REPLAY_AGENT)).out.split()
    tools.command("agent-replay", "annotate", sessions[1], "--note", "wrong order", "--verdict", "fail")
    theirs = (tools.root / "replay.db").read_bytes()
    assert "not a trodden run store" in tools.trodden("log", "--db", "replay.db", code=2).err

    tools.trodden("import", "replay.db")
    listed = tools.trodden("log", "--json", "--framework", "openai", "--tag", "prod", "--days", "1").json[
        "runs"
    ]
    crashed, wrong, right = (tools.trodden("show", run["id"], "--json").json for run in listed)
    assert (right["suite"], right["input"], right["answer"]) == ("support", "Refund order 1", "Refunded.")
    assert right["usage"]["total_tokens"] == 1020 and right["model"] == "gpt-4o"
    step = right["steps"][1]
    assert (step["name"], step["args"], step["result"]) == (
        "issue_refund",
        {"order": 1},
        "sent with [REDACTED]",
    )
    assert crashed["verdict"] == "ERROR"
    assert (wrong["annotations"][0]["note"], wrong["annotations"][0]["verdict"]) == ("wrong order", "fail")
    tools.trodden("promote", wrong["id"], code=2)
    assert "Wrote 1 baseline" in tools.trodden("import", "replay.db", "--baseline").out
    assert (tools.root / "replay.db").read_bytes() == theirs
