"""instrument(), with each provider's real client."""

from pathlib import Path

import pytest
from mock_provider import Cut, Fault
from reported import events_of, of_type

pytestmark = pytest.mark.slow

LOOP = """
import json, openai, trodden
client = trodden.instrument(openai.OpenAI())

@trodden.tool
def issue_refund(order, amount): return {"ok": True}

@trodden.record("support", case="refund")
def agent(question):
    messages = [{"role": "user", "content": question}]
    while (reply := client.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message).tool_calls:
        (call,) = reply.tool_calls
        result = issue_refund(**json.loads(call.function.arguments))
        messages += [reply, {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}]
    return reply.content

client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Outside any case"}])
agent("Refund order 12345")
"""


def test_every_client_is_recorded_and_caught(project, model):
    agent = Path(__file__).parent / "agents" / "clients.py"
    project.trodden("record", agent)
    model.args["amount"] = 490
    cases = project.trodden("run", agent, "--json", code=1).json["cases"]
    assert len(cases) == 25
    for case in cases:
        changes = [(change["tool"], change["before"], change["after"]) for change in case["changes"]]
        assert (case["id"], changes) == (case["id"], [("issue_refund", 49, 490)])
        # google-generativeai drops the five thinking tokens, for which it has no field.
        assert case["usage"]["total_tokens"] == (115 if case["id"] == "generativeai" else 120), case["id"]


def test_a_call_seen_twice_is_one_step_and_a_retry_is_none(project, model):
    project.write("agent.py", LOOP)
    project.trodden("record", "agent.py")
    model.faults += [
        None,
        Fault(429, headers={"retry-after-ms": "1"}),
        Fault(500, headers={"retry-after-ms": "1"}),
    ]
    assert project.trodden("run", "agent.py", "--json").verdicts == {"refund": "PASS"}
    model.args["amount"] = 490
    assert len(project.trodden("run", "agent.py", "--json", code=1).case("refund")["changes"]) == 1


def test_a_failed_call_is_reported_and_raised_as_it_was(project, model):
    model.faults += [Fault(400)] * 3
    program = """
        import boto3, botocore.exceptions, openai, trodden
        from google import genai
        gpt, bedrock, gemini = map(trodden.instrument, [openai.OpenAI(), boto3.client("bedrock-runtime"), genai.Client()])
        for call, expected in [
            (lambda: gpt.chat.completions.create(model="m", messages=[]), openai.BadRequestError),
            (lambda: bedrock.converse(modelId="m", messages=[]), botocore.exceptions.ClientError),
            (lambda: gemini.models.generate_content(model="m", contents="q"), genai.errors.ClientError),
        ]:
            try:
                call()
            except expected:
                trodden.emit("reasoning", text="raised")
    """
    events = events_of(project, program)
    assert ["400" in error for error in of_type(events, "llm_exchange", "error")] == [True] * 3
    assert of_type(events, "reasoning", "text") == ["raised"] * 3


def test_a_failure_that_the_agent_swallows_is_judged_as_the_gateway_would(project, model):
    program = """
        import contextlib, boto3, botocore.config, openai, trodden
        from google import genai
        gpt = trodden.instrument(openai.OpenAI(max_retries=0))
        bedrock = trodden.instrument(boto3.client("bedrock-runtime", config=botocore.config.Config(retries={"max_attempts": 0})))
        gemini = trodden.instrument(genai.Client())
        def chat(text, **more): return gpt.chat.completions.create(model="m", messages=[{"role": "user", "content": text}], **more)
        def converse(text): bedrock.converse(modelId="m", messages=[{"role": "user", "content": [{"text": text}]}])
        def generate(text): gemini.models.generate_content(model="m", contents=text)

        def case(name, call, texts):
            with trodden.Recorder(case=name) as run:
                for text in texts:
                    with contextlib.suppress(Exception): call(text)
                run.output("Sorry")
        for call in (chat, converse, generate):
            for name, texts in {"limited": "ab", "retried": "aa", "refused": "a", "reworded": "ab"}.items():
                case(f"{call.__name__}-{name}", call, texts)
        case("cut", lambda text: list(chat(text, stream=True)), "a")
    """
    project.write("agent.py", program)
    model.faults += [Fault(429), None, Fault(429), None, Fault(400), Fault(400), None] * 3 + [Cut()]
    expected = {"limited": "ERROR", "retried": "NEW", "refused": "ERROR", "reworded": "NEW"}
    assert project.trodden("run", "agent.py", "--json", code=3).verdicts == {"cut": "ERROR"} | {
        f"{call}-{name}": verdict
        for call in ("chat", "converse", "generate")
        for name, verdict in expected.items()
    }


def test_overlapping_cases_are_recorded_through_the_gateway_and_replayed(project, model):
    project.write(
        "agent.py",
        """
        import asyncio, openai, trodden
        client = trodden.instrument(openai.AsyncOpenAI())
        @trodden.record("support", case=str)
        async def agent(text):
            await client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}])
            return text
        async def main():
            await asyncio.gather(*map(agent, "abc"))
        asyncio.run(main())
        """,
    )
    project.trodden("record", "agent.py", "--capture", "openai")
    replayed = project.trodden("run", "agent.py", "--capture", "openai", "--replay", "--json")
    assert replayed.verdicts == dict.fromkeys("abc", "PASS")
    assert len(model.requests) == 3
