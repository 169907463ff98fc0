"""Frameworks that export their own spans, at their defaults, against a loopback provider."""

import shutil
from pathlib import Path

import pytest
from captured import of_type
from harness import python_env
from mock_provider import MockProvider, support_model

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
CALLS = [
    ("get_order", {"order": "12345"}, {"order": "12345", "total": 49}),
    ("issue_refund", {"order": "12345", "amount": 49}, {"refunded": 49}),
    ("verify_identity", {"user": "u_77"}, {"verified": True}),
]


@pytest.fixture
def provider(project):
    shutil.copytree(HERE / "agents", project.root, dirs_exist_ok=True)
    # Without cached bytecode, each import would compile its framework again.
    del project.env["PYTHONDONTWRITEBYTECODE"]
    with MockProvider() as provider:
        # Nothing may reach beyond loopback.
        quiet = {"HTTPS_PROXY": provider.url, "AWS_EC2_METADATA_DISABLED": "true"}
        project.env |= provider.environment("openai", "gemini") | quiet
        yield provider


def run(project, script, code=1, **env):
    python = str(python_env(HERE / "traced_requirements.txt") / "python")
    project.configure(agent={"command": [python, script], "answer": "model"}, capture=["otel"])
    (case,) = project.trodden("run", "--json", code=code, env=env).json["cases"]
    return case


def calls_in(case):
    steps = sorted(of_type(case["trajectory"]["steps"], "tool_call"), key=lambda step: step["name"])
    return [(step["name"], step["args"], step.get("result")) for step in steps]


@pytest.mark.parametrize("script", ["strands_agent.py", "adk_agent.py"])
def test_recorded_and_caught_regressing(project, provider, script):
    case = run(project, script)
    assert calls_in(case) == CALLS
    assert case["input"] == "Refund order 12345"
    assert case["trajectory"]["answer"].strip() == "Your refund of $49 is on its way."
    assert case["trajectory"]["usage"]["total_tokens"] == 3 * 120
    project.trodden("approve")
    assert run(project, script, code=0)["verdict"] == "PASS"

    def sloppy_model(asked):
        asked.model = "sloppy"
        return support_model(asked)

    provider.model = sloppy_model
    changes = run(project, script)["changes"]
    assert [
        (change["before"], change["after"]) for change in changes if change.get("path") == "$.amount"
    ] == [(49, 490)]


@pytest.mark.parametrize(
    ("script", "env"),
    [
        ("strands_agent.py", {"OTEL_SEMCONV_STABILITY_OPT_IN": "http"}),
        ("adk_agent.py", {"ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN": "1", CONTENT: "NO_CONTENT"}),
        ("adk_agent.py", {CONTENT: "true"}),
    ],
    ids=["span events", "older attributes", "log records"],
)
def test_the_users_own_choice_of_conventions(project, provider, script, env):
    case = run(project, script, **env)
    assert [call[:2] for call in calls_in(case)] == [call[:2] for call in CALLS]
    assert case["trajectory"]["answer"].strip() == "Your refund of $49 is on its way."


def test_with_content_turned_off_a_write_is_an_error(project, provider):
    assert (
        "the arguments of issue_refund"
        in run(project, "adk_agent.py", code=3, **{CONTENT: "NO_CONTENT"})["error"]
    )
