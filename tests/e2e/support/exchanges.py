"""Requests with the replies that the mock provider is to give them, written out in each API's own shape."""

import json

import mock_formats
from captured import Captured, chat, of_type, reported_steps, user
from mock_provider import Verbatim

VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "gemini": "GOOGLE_GEMINI_BASE_URL",
    "bedrock": "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
}


class Scripted(Captured):
    """Each method takes (request, reply) pairs."""

    def __init__(self, project, provider):
        super().__init__(project, provider)
        self.set_up()

    def set_up(self, **settings):
        self.configure("openai", *VARIABLES, **settings)
        del self.project.env["AWS_BEARER_TOKEN_BEDROCK"]  # With it, the gateway would speak TLS.

    def load(self, pairs):
        self.provider.faults.clear()
        self.provider.faults.extend(
            reply if isinstance(reply, Verbatim) else Verbatim(reply) for _, reply in pairs
        )
        self.project.write("requests/a.json", json.dumps([request for request, _ in pairs]))

    def command(self, pairs, *arguments, **options):
        self.load(pairs)
        return self.project.trodden(*arguments, **options)

    def steps(self, *pairs):
        self.load(pairs)
        return reported_steps(self.project)

    def calls(self, *pairs):
        """Each tool call, with only what says what it did."""
        keys = ("name", "server", "args", "result", "error", "effect")
        return [
            {key: step[key] for key in keys if key in step}
            for step in of_type(self.steps(*pairs), "tool_call")
        ]

    def error(self, *pairs):
        """What a recording that must fail says."""
        result = self.command(pairs, "record", code=3)
        assert not self.project.files()
        return result.out + result.err


def events(*chunks):
    text = "".join(f"data: {chunk if isinstance(chunk, str) else json.dumps(chunk)}\n\n" for chunk in chunks)
    return Verbatim(text.encode(), {"content-type": "text/event-stream"})


def frames(*chunks):
    """A Bedrock stream, of (event type, payload) pairs."""
    body = b"".join(mock_formats.Converse().frame(kind, **payload) for kind, payload in chunks)
    return Verbatim(body, {"content-type": "application/vnd.amazon.eventstream"})


def post(provider, path, body):
    return {"variable": VARIABLES.get(provider, "OPENAI_BASE_URL"), "path": path, "body": body}


def function(name, arguments, call_id="c1"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def completion(*messages, history=(), finish="stop", **fields):
    choices = [
        {"index": i, "finish_reason": finish, "message": message} for i, message in enumerate(messages)
    ]
    return chat(user("Go"), *history, **fields), {"id": "r", "model": "gpt-4o", "choices": choices}


def completion_stream(*deltas, history=(), end="[DONE]"):
    chunks = [{"id": "r", "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return chat(user("Go"), *history, stream=True), events(*chunks, end)


def response(*output, history=(), **fields):
    request = post("openai", "/responses", {"model": "gpt-5", "input": [user("Go"), *history]} | fields)
    return request, {"id": "resp_1", "model": "gpt-5", "status": "completed", "output": list(output)}


def message(*content, history=(), stop="end_turn", **fields):
    request = post(
        "anthropic", "/v1/messages", {"model": "claude", "messages": [user("Go"), *history]} | fields
    )
    return request, {"role": "assistant", "content": list(content), "stop_reason": stop}


def generated(*parts, history=(), finish="STOP", method="generateContent", **fields):
    contents = [{"role": "user", "parts": [{"text": "Go"}]}, *history]
    request = post("gemini", f"/v1beta/models/gemini-2.5-pro:{method}", {"contents": contents} | fields)
    candidate = {"content": {"role": "model", "parts": list(parts)}} | (
        {"finishReason": finish} if finish else {}
    )
    return request, {"candidates": [candidate]}


def interaction(*steps, **fields):
    request = post("gemini", "/v1beta/interactions", {"model": "gemini-2.5-pro", "input": "Go"} | fields)
    return request, {"id": "i1", "status": "completed", "steps": list(steps)}


def conversed(*content, stop="end_turn", path="/model/nova/converse", **fields):
    request = post("bedrock", path, {"messages": [user([{"text": "Go"}])]} | fields)
    return request, {
        "output": {"message": {"role": "assistant", "content": list(content)}},
        "stopReason": stop,
    }
