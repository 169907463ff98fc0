"""Agents written with the real SDKs, and with no word of trodden, against a loopback provider."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from captured import of_type
from exchanges import Scripted, conversed, events, generated, interaction, message, response
from harness import data_file, node_env, python_env
from mock_provider import VARIABLES, MockProvider, Turn, Verbatim, support_model

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
# Nothing may reach beyond loopback.
QUIET = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}
# An SDK takes seconds to import, so one process tries it in several ways.
AGENTS = [
    ("openai_agent.py", "openai,azure", ["plain", "streamed", "responses", "azure"]),
    ("anthropic_agent.py", "anthropic", ["plain", "streamed"]),
    ("gemini_agent.py", "gemini,vertex", ["plain", "streamed", "vertex"]),
    ("bedrock_agent.py", "bedrock", ["plain", "streamed"]),
    ("langgraph_agent.py", "openai", ["plain", "streamed"]),
    ("agents_sdk_agent.py", "openai", ["plain", "streamed"]),
    ("openai_agent.mjs", "openai", ["plain", "streamed"]),
    ("vercel_agent.mjs", "openai,anthropic", ["plain", "streamed", "anthropic"]),
]


def command_for(project, script):
    shutil.copytree(HERE / "agents", project.root, dirs_exist_ok=True)
    # Without cached bytecode, each import would compile its SDK again.
    del project.env["PYTHONDONTWRITEBYTECODE"]
    project.env |= QUIET
    if script.endswith(".py"):
        return [str(python_env(HERE / "requirements.txt") / "python"), script]
    (project.root / "node_modules").symlink_to(node_env(HERE / "node"))
    return ["node", script]


def shop_model(asked):
    if b"Pass the customer on" in asked.raw:
        return Turn(calls=[("transfer_to_refunds", {})])
    asked.results = [result for result in asked.results if "assistant" not in result]
    return support_model(asked)


@pytest.mark.parametrize(("script", "providers", "ways"), AGENTS, ids=[agent[0] for agent in AGENTS])
def test_recorded_caught_regressing_and_replayed(project, script, providers, ways):
    agent = ["--json", "--capture", providers, "--", *command_for(project, script), *ways]
    with MockProvider(shop_model) as provider:
        project.env |= provider.environment(*providers.split(",")) | {"HTTPS_PROXY": provider.url}
        trajectory = project.trodden("run", *agent, code=1).case("main")["trajectory"]
        project.trodden("approve")
        regressed = project.trodden("run", "--model", "sloppy-1", *agent, code=1).case("main")

    assert trajectory["answer"].splitlines() == ["Your refund of $49 is on its way."] * len(ways)
    calls = of_type(trajectory["steps"], "tool_call")
    assert [(call["name"], call["args"], call["result"], "batch" in call) for call in calls] == [
        ("get_order", {"order": "12345"}, {"order": "12345", "total": 49}, True),
        ("verify_identity", {"user": "u_77"}, {"verified": True}, True),
        ("issue_refund", {"order": "12345", "amount": 49}, {"refunded": 49}, False),
    ] * len(ways)
    handoffs = [step["to"] for step in of_type(trajectory["steps"], "handoff")]
    assert handoffs == ["refunds"] * len(ways) * (script == "agents_sdk_agent.py")
    assert trajectory["usage"]["total_tokens"] == 120 * (3 * len(ways) + len(handoffs))

    assert regressed["verdict"] == "REGRESSED"
    amounts = [
        (change["before"], change["after"])
        for change in regressed["changes"]
        if change.get("path") == "$.amount"
    ]
    assert amounts == [(49, 490)] * len(ways)

    # The provider is gone, and so are the keys.
    for _, _, key in VARIABLES.values():
        project.env.pop(key, None)
    assert project.trodden("run", "--replay", *agent).verdicts == {"main": "PASS"}
    stale = project.trodden("run", "--replay", *agent, env={"SHOP_PROMPT": "You refuse refunds."}, code=1)
    assert stale.verdicts == {"main": "STALE"} and "system prompt, line 1" in stale.out


def test_interactions_are_recorded_and_replayed(project):
    agent = ["--json", "--capture", "gemini", "--", *command_for(project, "interactions_agent.py")]
    call = {"type": "function_call", "id": "c1", "name": "issue_refund", "arguments": {"amount": 49}}
    stream = events(
        {"event_type": "step.start", "index": 0, "step": {"type": "model_output"}},
        {"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": "Refunded."}},
        {"event_type": "interaction.completed", "interaction": {"id": "i2", "status": "completed"}},
        "[DONE]",
    )
    with MockProvider() as provider:
        project.env |= provider.environment("gemini")
        provider.faults.extend([Verbatim(interaction(call)[1]), stream])
        trajectory = project.trodden("run", *agent, code=1).case("main")["trajectory"]
    (step,) = of_type(trajectory["steps"], "tool_call")
    assert (step["args"], step["result"], trajectory["answer"]) == ({"amount": 49}, "done", "Refunded.")
    project.trodden("approve")
    assert project.trodden("run", "--replay", *agent).verdicts == {"main": "PASS"}


def test_no_output_type_that_an_sdk_declares_is_unknown(project):
    command = command_for(project, "output_types.py")
    declared = json.loads(subprocess.check_output(command, cwd=project.root))
    assert min(map(len, declared.values())) > 10
    reply_with = {
        "responses": lambda kind: response(
            {"type": kind} | ({"role": "assistant"} if kind == "message" else {})
        ),
        "anthropic": lambda kind: message({"type": kind, "name": "tool"}),
        "interactions": lambda kind: interaction({"type": kind}),
        "gemini": lambda kind: generated({kind: {"name": "tool", "toolType": "tool"}}),
        "bedrock": lambda kind: conversed({kind: {"name": "tool"}}),
    }
    # A result that comes without its call is rightly unknown.
    is_result = re.compile("(?<!model)_output$|(_result|toolResult|ExecutionResult|Response)$").search
    pairs = [reply_with[api](kind) for api in declared for kind in declared[api] if not is_result(kind)]
    with MockProvider() as provider:
        calls = Scripted(project, provider).calls(*pairs)
    assert [call["name"] for call in calls if "effect" in call] == []


def test_the_airline_conversations_yield_exactly_their_tool_calls(project):
    conversations = [run["traj"] for run in json.loads(data_file("tau-airline-gpt-4o.json").read_text())]

    def logged_model(asked):
        message = conversations[int(asked.body["user"])][len(asked.body["messages"])]
        calls = message.get("tool_calls") or []
        return Turn(
            message["content"], [(c["function"]["name"], c["function"]["arguments"], c["id"]) for c in calls]
        )

    cases = [{"id": str(number), "input": messages} for number, messages in enumerate(conversations)]
    project.write("cases.jsonl", "".join(json.dumps(case) + "\n" for case in cases).encode())
    agent = {"command": command_for(project, "airline_player.py"), "worker": True}
    project.configure(agent=agent, dataset="cases.jsonl", capture=["openai"], jobs=2)
    with MockProvider(logged_model) as provider:
        project.env |= provider.environment("openai")
        report = project.trodden("run", "--json", code=1, timeout=900).json

    assert len(report["cases"]) == len(conversations) == 200
    for case in report["cases"]:
        messages = conversations[int(case["id"])]
        logged = [call["function"] for message in messages for call in message.get("tool_calls") or []]
        calls = of_type(case["trajectory"]["steps"], "tool_call")
        assert [(call["name"], call.get("args", {})) for call in calls] == [
            (call["name"], json.loads(call["arguments"])) for call in logged
        ]

        # What follows the last reply is in no request.
        heard = messages[: max(i for i, message in enumerate(messages) if message["role"] == "assistant")]
        said = [
            step["text"] for step in of_type(case["trajectory"]["steps"], "message") if step["role"] == "user"
        ]
        assert said == [message["content"] for message in heard if message["role"] == "user"]
        results = [message["content"] for message in heard if message["role"] == "tool"]
        assert [call.get("error", call.get("result")) for call in calls[: len(results)]] == [
            json.loads(text) if text.startswith(("{", "[")) else text for text in results
        ]
