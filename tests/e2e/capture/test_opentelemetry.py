"""`capture: [otel]`, with spans written here and with the real exporters."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import ROOT, node_env, output, python_env
from outcomes import calls, echo, error_of, run_cases, trajectory_of
from spans import EXPORT, OTEL, exports, genai, said, span, tool

sys.path.insert(0, str(ROOT / "tests" / "sdk"))
from refund_model import ANSWER, RefundModel

AGENTS = Path(__file__).parent / "traced_agents"


def test_steps_come_in_start_order_with_sub_agents_and_usage_counted_once(project):
    tokens = {"usage__input_tokens": 10, "usage__output_tokens": 5}
    spans = [
        span("root", 0, 99, **genai("invoke_agent", output__messages=said("assistant", "Done."), **tokens)),
        span("framework", 1, 9, "root", **genai("chat", **tokens)),
        span("client", 2, 8, "framework", **genai("chat", request__model="m", **tokens)),
        tool("get_a", 10, 30),
        tool("get_b", 12, 20),
        span("helper", 40, 60, "root", **genai("invoke_agent", agent__name="billing")),
        span("glue", 41, 59, "helper"),
        tool("pay", 42, 50, "glue", error="declined"),
    ]
    exports(project, *reversed(spans), spans[-1])
    run = trajectory_of(project, EXPORT, **OTEL)
    shown = [
        (s.get("name", s.get("model")), s.get("batch"), s.get("agent"), s.get("error")) for s in run["steps"]
    ]
    assert shown == [
        ("m", None, None, None),
        ("get_a", 1, None, None),
        ("get_b", 1, None, None),
        ("pay", None, "billing", "declined"),
    ]
    assert (run["usage"]["total_tokens"], run["answer"]) == (15, "Done.")


def test_a_call_with_no_span_of_its_own_is_taken_from_the_models_reply(project):
    request = {"type": "tool_call", "id": "c", "name": "pay", "arguments": {"amount": 49}}
    result = {"type": "tool_call_response", "id": "c", "response": "paid"}
    exports(
        project,
        span("first", 0, 1, **genai("chat", output__messages=said("assistant", request))),
        span("next", 2, 3, **genai("chat", input__messages=said("tool", result))),
    )
    (step,) = [
        step for step in trajectory_of(project, EXPORT, **OTEL)["steps"] if step["type"] == "tool_call"
    ]
    assert (step["name"], step["args"], step["result"]) == ("pay", {"amount": 49}, "paid")


def test_in_a_script_each_root_span_is_a_case(project):
    exports(
        project,
        span("root", 0, 9, **genai("invoke_agent", input__messages=said("user", "Refund order 1"))),
        tool("pay", 1, 2),
        span("GET /health", 3, 4, trace="noise"),
        span(
            "root", 5, 9, trace="u", error="no credit", **genai("invoke_agent"), **{"trodden.case": "named"}
        ),
    )
    first, second = run_cases(project, EXPORT, cases=None, code=3, **OTEL).json["cases"]
    by_id = {first["id"][:14]: first, second["id"][:14]: second}
    assert calls(by_id["refund-order-1"]["trajectory"]) == ["pay"]
    assert by_id["refund-order-1"]["usage"]["latency_ms"] == 9
    assert "no credit" in by_id["named"]["error"]


def test_root_spans_that_nothing_tells_apart_are_an_error(project):
    exports(project, tool("pay", 0, 1, None), tool("pay", 2, 3, None, trace="u"))
    assert "trodden.case" in error_of(project, EXPORT, cases=None, **OTEL)


def test_late_spans_join_the_announced_case_that_they_lie_within(project):
    exports(project, tool("early", 110, 120, None), tool("late", 310, 320, None, trace="u"))
    events = [
        event
        for name, time in (("a", 100), ("b", 300))
        for event in (
            {"type": "start", "case": name, "time_ms": time},
            output(1),
            {"type": "end", "time_ms": time + 99},
        )
    ]
    result = run_cases(project, f"{echo(*events)}; {EXPORT}", cases=None, **OTEL)
    assert [calls(result.case(name)["trajectory"]) for name in "ab"] == [["early"], ["late"]]
    exports(project, tool("stray", 210, 220, None))
    result = run_cases(project, f"{echo(*events)}; {EXPORT}", cases=None, code=3, **OTEL)
    assert "'stray' does not lie within" in result.case("main")["error"]


@pytest.mark.parametrize(
    ("kind", "body"), [("json", b'{"resourceSpans": 3}'), ("json", b"{"), ("x-protobuf", b"\x0a\x7fcut")]
)
def test_a_damaged_export_fails_the_case(project, kind, body):
    exports(project)
    project.write("export", body)
    assert "damaged OTLP" in error_of(project, f"python3 export.py application/{kind}; echo answer", **OTEL)


def test_no_spans_is_an_error_with_the_likely_cause(project):
    assert "OTLP exporter" in error_of(project, "echo answer", **OTEL)


@pytest.fixture
def model(project):
    project.env["PATH"] = f"{python_env(AGENTS / 'requirements.txt')}{os.pathsep}{project.env['PATH']}"
    del project.env["PYTHONDONTWRITEBYTECODE"]  # Compiling openai takes longer than all the rest.
    shutil.copy(AGENTS / "agent.py", project.root)
    with RefundModel() as model:
        project.env |= model.environment()
        yield model


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("python3 agent.py 'Refund order 1' 'Refund order 2'", {"cases": None} | OTEL),
        ("python3 agent.py", {"cases": "ab", "agent": {"worker": True}, "jobs": 1} | OTEL),
        ("python3 agent.py", {"cases": "ab", "capture": ["otel", "openai"]}),
    ],
    ids=["script", "worker", "with the gateway"],
)
def test_the_python_exporter(project, model, command, options):
    cases = run_cases(project, command, **options).json["cases"]
    assert len(cases) == 2
    for run in (case["trajectory"] for case in cases):
        # The mock's two replies, of 120 tokens each, count once.
        assert (calls(run), run["usage"]["total_tokens"], run["answer"]) == (["issue_refund"], 240, ANSWER)
    project.trodden("approve")
    assert set(project.trodden("run", "--json").verdicts.values()) == {"PASS"}
    model.args["amount"] = 490
    assert set(project.trodden("run", "--json", code=1).verdicts.values()) == {"REGRESSED"}


BURST = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
span = provider.get_tracer("burst").start_as_current_span
for case in range(300):
    with span("agent", attributes={"gen_ai.operation.name": "invoke_agent", "trodden.case": str(case)}):
        for _ in range(10):
            with span("tool", attributes={"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_order"}):
                pass
"""


@pytest.mark.slow
@pytest.mark.parametrize("command", ["python3 burst.py", "sh wrapper"])
def test_a_burst_of_python_spans_loses_none(project, model, command):
    project.write("burst.py", BURST)
    project.write("wrapper", "python3 burst.py")
    cases = run_cases(project, command, cases=None, **OTEL).json["cases"]
    assert [len(calls(case["trajectory"])) for case in cases] == [10] * 300


@pytest.mark.slow
def test_an_exception_in_a_python_span(project, model):
    model.args["amount"] = 5000
    case = run_cases(project, "python3 agent.py", code=3, **OTEL).case("a")
    assert "over the limit" in case["trajectory"]["steps"][-1]["error"]


@pytest.mark.slow
def test_the_node_exporter_with_vercel_ai(project):
    (project.root / "node_modules").symlink_to(node_env(AGENTS))
    shutil.copy(AGENTS / "agent.mjs", project.root)
    (case,) = run_cases(project, "node agent.mjs", cases=None, **OTEL).json["cases"]
    run = case["trajectory"]
    assert case["input"] == "Refund order 1"
    assert (calls(run), run["usage"]["total_tokens"], run["answer"]) == (["issue_refund"], 30, ANSWER)
    project.trodden("approve")
    assert list(project.trodden("run", "--json").verdicts.values()) == ["PASS"]
    assert list(project.trodden("run", "--json", code=1, env={"AMOUNT": "490"}).verdicts.values()) == [
        "REGRESSED"
    ]
