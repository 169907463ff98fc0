"""Whatever a model's reply holds becomes a step: each API's known items as what they are, any other as a write."""

import json

import pytest
from captured import assistant, of_type, tool, user
from exchanges import (
    completion,
    completion_stream,
    conversed,
    events,
    frames,
    function,
    generated,
    interaction,
    message,
    response,
)

REFUND = {"name": "refund", "args": {"amount": 49}}


UNKNOWN = {
    "chat block": lambda content: completion({"content": [{"type": "get_wired"} | content]}),
    "chat call": lambda content: completion({"tool_calls": [{"type": "get_wired", "id": "x"} | content]}),
    "responses item": lambda content: response({"type": "get_wired", "id": "x"} | content),
    "responses block": lambda content: response(assistant([{"type": "get_wired"} | content])),
    "anthropic": lambda content: message({"type": "get_wired", "id": "x"} | content),
    "gemini": lambda content: generated({"get_wired": content}),
    "interactions": lambda content: interaction({"type": "get_wired", "signature": "x"} | content),
    "bedrock": lambda content: conversed({"get_wired": content}),
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_an_unknown_item_is_a_write_whatever_its_name(scripted, name):
    was, now = UNKNOWN[name]({"amount": 49}), UNKNOWN[name]({"amount": 4900})
    assert scripted.calls(was) == [{"name": "get_wired", "args": {"amount": 49}, "effect": "write"}]
    scripted.project.trodden("approve")
    scripted.command([was], "run")
    assert "4900" in scripted.command([now], "run", code=1).out


@pytest.mark.parametrize("kind", ["get_call", "get_output", "get_result", "get_tool_use", "get_tool_result"])
def test_an_unknown_type_that_resembles_a_known_one_is_a_write_too(scripted, kind):
    item = {"type": kind, "amount": 49}
    calls = scripted.calls(response(item), message(item), interaction(item))
    assert [(call["args"], call["effect"]) for call in calls] == [({"amount": 49}, "write")] * 3


def test_an_unknown_delta_is_kept_in_its_block(scripted):
    pieces = [{"type": "content_block_delta", "delta": {"type": "wire_delta", "to": text}} for text in "ab"]
    start = {"type": "content_block_start", "content_block": {"type": "wire"}}
    (call,) = scripted.calls((message(stream=True)[0], events(start, *pieces, {"type": "message_stop"})))
    assert call["args"] == {"to": "ab"}


def test_what_holds_no_action_is_no_step(scripted):
    listing = {"type": "mcp_list_tools", "server_label": "s", "tools": []}
    picture = user([{"type": "image_url", "image_url": {"url": "data:"}}])
    assert not scripted.calls(
        response({"type": "compaction", "encrypted_content": "x"}, listing),
        message({"type": "redacted_thinking", "data": "x"}, {"type": "compaction", "content": "So far"}),
        generated({"text": "Hi", "thoughtSignature": "x", "videoMetadata": {"fps": 1}}),
        completion({"content": "Nine.", "function_call": {"name": "", "arguments": ""}}, history=[picture]),
    )


def test_an_approved_mcp_call_is_one_step_and_a_denied_one_failed(scripted):
    call = {"server_label": "shop", "name": "refund", "arguments": '{"amount": 49}'}
    asked = response({"type": "mcp_approval_request", "id": "a1"} | call)
    ran = {"type": "mcp_call", "id": "m1", "approval_request_id": "a1", "output": "done"} | call
    answer = {"type": "mcp_approval_response", "approval_request_id": "a1"}
    step = REFUND | {"server": "shop"}
    assert scripted.calls(asked) == [step]
    assert scripted.calls(asked, response(ran, history=[answer | {"approve": True}])) == [
        step | {"result": "done"}
    ]
    denied = scripted.calls(asked, response(history=[answer | {"approve": False}]))
    assert denied == [step | {"error": "the call was not approved"}]


BUILT_IN = {
    "program": (
        response(
            {"type": "program", "id": "p", "call_id": "c", "code": "go()", "fingerprint": "x"},
            {"type": "program_output", "id": "o", "call_id": "c", "result": "7", "status": "completed"},
        ),
        {"name": "program", "args": {"code": "go()"}, "result": "7"},
    ),
    "nameless": (
        response(
            {"type": "multi_agent_call", "call_id": "c", "action": "spawn", "arguments": '{"task": "x"}'}
        ),
        {"name": "multi_agent", "args": {"action": "spawn", "arguments": {"task": "x"}}},
    ),
    "no call id": (
        response(
            {"type": "tool_search_call", "id": "s", "call_id": None, "arguments": {"q": "x"}},
            {"type": "tool_search_output", "id": "o", "call_id": None, "tools": []},
        ),
        {"name": "tool_search", "args": {"arguments": {"q": "x"}}, "result": {"tools": []}},
    ),
    "no name": (
        completion({"tool_calls": [function("", {"a": 1})]}),
        {"name": "unknown", "args": {"a": 1}, "effect": "write"},
    ),
    "sources": (
        message(
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "x"}},
            {
                "type": "web_search_tool_result",
                "tool_use_id": "s",
                "content": [{"type": "web_search_result", "url": "u", "encrypted_content": "e"}],
            },
        ),
        {"name": "web_search", "args": {"query": "x"}, "result": [{"url": "u"}]},
    ),
    "code": (
        generated(
            {"executableCode": {"code": "1+1"}},
            {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "2"}},
        ),
        {"name": "code_execution", "args": {"code": "1+1"}, "result": "2"},
    ),
    "image": (
        generated({"inlineData": {"mimeType": "image/png", "data": "AAAA"}}),
        {"name": "generate_media", "args": {"type": "image/png"}},
    ),
    "interactions": (
        interaction(
            {"type": "google_search_call", "id": "s", "arguments": {"queries": ["x"]}},
            {"type": "google_search_result", "call_id": "s", "result": [{"url": "u"}]},
        ),
        {"name": "google_search", "args": {"queries": ["x"]}, "result": [{"url": "u"}]},
    ),
    "nova": (
        conversed(
            {"toolUse": {"toolUseId": "t", "name": "refund", "input": {"amount": 49}}},
            path="/model/amazon.nova-pro-v1%3A0/invoke",
        ),
        REFUND,
    ),
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_known_item_is_decoded(scripted, name):
    pair, call = BUILT_IN[name]
    assert scripted.calls(pair) == [call]


def server_tool(content):
    call = {"type": "server_tool_use", "id": "s", "name": "bash", "input": {}}
    return [
        message(call, {"type": "bash_code_execution_tool_result", "tool_use_id": "s", "content": content})
    ]


def client_tool(kind, **output):
    call = {"type": f"{kind}_call", "call_id": "c", "action": {}}
    return [
        response(call),
        response(history=[call, {"type": f"{kind}_call_output", "call_id": "c"} | output]),
    ]


FAILURES = {
    "error type": server_tool({"type": "bash_code_execution_tool_result_error", "error_code": "unavailable"}),
    "return code": server_tool({"type": "bash_code_execution_result", "return_code": 2}),
    "output status": client_tool("apply_patch", status="failed", output="no such line"),
    "timeout": client_tool("shell", output=[{"stdout": "", "outcome": {"type": "timeout"}}]),
    "exit code": client_tool("shell", output=[{"stdout": "", "outcome": {"type": "exit", "exit_code": 1}}]),
    "call status": [response({"type": "web_search_call", "id": "w", "status": "failed", "action": {}})],
    "listing": [response({"type": "mcp_list_tools", "id": "l", "server_label": "s", "error": "down"})],
    "outcome": [
        generated({"executableCode": {"code": "x"}}, {"codeExecutionResult": {"outcome": "OUTCOME_FAILED"}})
    ],
    "flag": [
        interaction(
            {"type": "url_context_call", "id": "u"},
            {"type": "url_context_result", "call_id": "u", "is_error": True},
        )
    ],
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_built_in_tool_fails_however_it_is_spelled(scripted, name):
    (call,) = scripted.calls(*FAILURES[name])
    assert call["error"] and "result" not in call


def test_a_built_in_tool_that_worked_has_not_failed(scripted):
    worked = server_tool({"type": "bash_code_execution_result", "return_code": 0})
    worked += client_tool("shell", output=[{"stdout": "", "outcome": {"type": "exit", "exit_code": 0}}])
    assert ["result" in call for call in scripted.calls(*worked)] == [True, True]


def test_cited_text_is_one_answer(scripted):
    cited = {"citationsContent": {"content": [{"text": "49"}], "citations": [{"title": "Order"}]}}
    deltas = [
        (0, {"text": "It cost "}),
        (1, {"text": "49"}),
        (1, {"citation": {"title": "Order"}}),
        (2, {"text": "."}),
    ]
    stream = frames(
        *[("contentBlockDelta", {"contentBlockIndex": i, "delta": delta}) for i, delta in deltas],
        ("messageStop", {"stopReason": "end_turn"}),
    )
    for pair in (
        conversed({"text": "It cost "}, cited, {"text": "."}),
        (conversed(path="/model/nova/converse-stream")[0], stream),
    ):
        assert [step["text"] for step in of_type(scripted.steps(pair), "message")] == ["Go", "It cost 49."]


def test_partial_arguments_are_put_together(scripted):
    values = [
        {"jsonPath": "$.items[0].note", "stringValue": "to ", "willContinue": True},
        {"jsonPath": "$.items[0].note", "stringValue": "go"},
        {"jsonPath": "$['a b']", "numberValue": 49},
        {"jsonPath": "$.none", "nullValue": None},
    ]
    pieces = [{"name": "refund"}, *[{"partialArgs": [value]} for value in values]]
    chunks = [generated({"functionCall": piece | {"willContinue": True}}, finish=None)[1] for piece in pieces]
    request, last = generated(
        {"functionCall": {}}, {"functionCall": {"name": "log"}}, method="streamGenerateContent?alt=sse"
    )
    assert scripted.calls((request, events(*chunks, last))) == [
        {"name": "refund", "args": {"items": [{"note": "to go"}], "a b": 49, "none": None}},
        {"name": "log", "args": {}},
    ]
    values[0]["jsonPath"] = "$.items[999999999]"
    chunks[1] = generated({"functionCall": {"partialArgs": values[:1]}}, finish=None)[1]
    assert "path that is not understood" in scripted.error((request, events(*chunks, last)))


def test_a_call_may_arrive_whole_in_message_start(scripted):
    request, reply = message(
        {"type": "tool_use", "id": "t", "name": "refund", "input": {"amount": 49}}, stream=True
    )
    stream = events({"type": "message_start", "message": reply}, {"type": "message_stop"})
    assert scripted.calls((request, stream)) == [REFUND]


def test_a_stream_that_ends_with_done_alone_is_not_a_background_reply(scripted):
    call = {"type": "function_call", "call_id": "c", "name": "refund", "arguments": '{"amount": 49}'}
    opened = {"type": "response.created", "response": {"id": "r", "status": "in_progress"}}
    stream = events(opened, {"type": "response.output_item.done", "item": call}, "[DONE]")
    assert scripted.calls((response(stream=True)[0], stream)) == [REFUND]


def test_the_calls_of_later_choices_count_once(scripted):
    first, second = ({"tool_calls": [function("refund", {"amount": 49}, key)]} for key in ("c1", "c2"))
    history = [assistant(None, ("refund", {"amount": 49}, "c2")), tool("c2", "done")]
    calls = scripted.calls(
        completion({"content": "On it."}, first, second), completion({"content": "Done."}, history=history)
    )
    assert calls == [REFUND | {"result": "done"}]


def test_streamed_calls_with_no_index_or_id_stay_apart(scripted):
    whole = [
        function("look", {}, ""),
        function("refund", {"amount": 1}, ""),
        function("refund", {"amount": 2}, ""),
    ]
    pieces = [{"function": {"name": "log", "arguments": text}} for text in ('{"a"', ": 1}", "")]
    calls = scripted.calls(
        completion_stream({"tool_calls": whole}, *[{"tool_calls": [piece]} for piece in pieces])
    )
    assert [(call["name"], call["args"]) for call in calls] == [
        ("look", {}),
        ("refund", {"amount": 1}),
        ("refund", {"amount": 2}),
        ("log", {"a": 1}),
    ]


def streamed_interaction(request, step, *deltas):
    chunks = [{"event_type": "step.delta", "index": 0, "delta": delta} for delta in deltas]
    end = {"event_type": "interaction.completed", "interaction": {"id": "i1", "status": "completed"}}
    request["body"]["stream"] = True
    return request, events({"event_type": "step.start", "index": 0, "step": step}, *chunks, end, "[DONE]")


@pytest.mark.parametrize("stream", [False, True])
def test_interactions_are_decoded_and_replayed(scripted, stream):
    call = {"type": "function_call", "id": "c1", "name": "refund", "arguments": {"amount": 49}}
    result = {"type": "function_result", "call_id": "c1", "result": [{"type": "text", "text": "done"}]}
    text = [{"type": "text", "text": piece} for piece in ("Ref", "unded.")]
    pairs = [
        interaction(call),
        interaction(
            {"type": "model_output", "content": [{"type": "text", "text": "Refunded."}]},
            input=[result],
            previous_interaction_id="i1",
        ),
    ]
    if stream:
        pieces = [{"type": "arguments_delta", "arguments": piece} for piece in ('{"amount"', ": 49}")]
        pairs = [
            streamed_interaction(pairs[0][0], call | {"arguments": {}}, *pieces),
            streamed_interaction(pairs[1][0], {"type": "model_output"}, *text),
        ]
    steps = scripted.steps(*pairs)
    assert [(step["args"], step["result"]) for step in of_type(steps, "tool_call")] == [
        ({"amount": 49}, "done")
    ]
    assert [step["text"] for step in of_type(steps, "message")] == ["Go", "Refunded."]
    scripted.project.trodden("approve")
    scripted.replay(*[request for request, _ in pairs])


def answered(amount, key):
    return [assistant(None, ("refund", {"amount": amount}, key)), tool(key, "done")]


def test_a_call_that_no_reply_showed_is_taken_from_the_history(scripted):
    as_text = completion({"content": "<call>refund</call>"})
    history = [*answered(49, "c1"), user("Go on")]
    later = [
        completion({"content": "Done."}, history=part) for part in (history, history + answered(49, "c2"))
    ]
    assert scripted.calls(as_text, *later, later[1]) == [REFUND | {"result": "done"}] * 2


def test_examples_and_earlier_turns_are_not_calls_of_this_case(scripted):
    history = [*answered(1, "old"), assistant("Done."), user("Again")]
    first = completion({"tool_calls": [function("refund", {"amount": 49})]}, history=history)
    assert scripted.calls(first, completion({"content": "Done."}, history=history + answered(49, "c1"))) == [
        REFUND | {"result": "done"}
    ]


def test_a_call_whose_id_or_arguments_the_client_rewrites_is_one_call(scripted):
    asked = generated({"functionCall": {"name": "refund", "args": {"amount": 49}}})
    call = {
        "role": "model",
        "parts": [{"functionCall": {"id": "own", "name": "refund", "args": {"amount": "49"}}}],
    }
    result = {
        "role": "user",
        "parts": [{"functionResponse": {"id": "own", "name": "refund", "response": {"result": "done"}}}],
    }
    done = generated({"text": "Done."}, history=[call, result])
    assert scripted.calls(asked, done, done) == [REFUND | {"result": "done"}]


def test_a_result_whose_call_is_nowhere_is_a_write(scripted):
    output = {"type": "function_call_output", "call_id": "c9", "output": "done"}
    calls = scripted.calls(response(), response(input=[output], previous_response_id="resp_1"))
    assert calls == [{"name": "function", "args": {}, "result": "done", "effect": "write"}]


SCHEMA = {"type": "object", "properties": {"notify": {"type": "boolean", "default": True}}}
DECLARED = {"name": "refund", "parameters": SCHEMA}
OFFERING = {
    "chat": lambda args: completion(
        {"tool_calls": [function("refund", args)]}, tools=[{"type": "function", "function": DECLARED}]
    ),
    "responses": lambda args: response(
        {"type": "function_call", "call_id": "c", "name": "refund", "arguments": json.dumps(args)},
        tools=[{"type": "namespace", "name": "shop", "tools": [DECLARED]}],
    ),
    "anthropic": lambda args: message(
        {"type": "tool_use", "id": "c", "name": "refund", "input": args},
        tools=[{"name": "refund", "input_schema": SCHEMA}],
    ),
    "gemini": lambda args: generated(
        {"functionCall": {"name": "refund", "args": args}}, tools=[{"functionDeclarations": [DECLARED]}]
    ),
    "interactions": lambda args: interaction(
        {"type": "function_call", "id": "c", "name": "refund", "arguments": args}, tools=[DECLARED]
    ),
    "bedrock": lambda args: conversed(
        {"toolUse": {"toolUseId": "c", "name": "refund", "input": args}},
        toolConfig={"tools": [{"toolSpec": {"name": "refund", "inputSchema": {"json": SCHEMA}}}]},
    ),
}


@pytest.mark.parametrize("name", OFFERING)
def test_the_defaults_of_offered_tools_are_read(scripted, name):
    scripted.command([OFFERING[name]({"amount": 49})], "record")
    scripted.command([OFFERING[name]({"amount": 49, "notify": True})], "run")
    scripted.command([OFFERING[name]({"amount": 49, "notify": False})], "run", code=1)


def incomplete(reason):
    request, reply = response()
    return request, reply | {"status": "incomplete", "incomplete_details": {"reason": reason}}


def test_each_provider_s_finish_reason_gets_one_spelling(scripted):
    cut = [
        completion({}, finish="length"),
        incomplete("max_output_tokens"),
        message(stop="max_tokens"),
        generated(finish="MAX_TOKENS"),
        conversed(stop="max_tokens"),
    ]
    filtered = [
        completion({}, finish="content_filter"),
        incomplete("content_filter"),
        message(stop="refusal"),
        generated(finish="SAFETY"),
        conversed(stop="guardrail_intervened"),
    ]
    whole = [completion({}), response(), message(), generated(), conversed()]
    reasons = [
        step.get("finish_reason") for step in of_type(scripted.steps(*cut, *filtered, *whole), "llm_call")
    ]
    assert reasons == ["length"] * 5 + ["content_filter"] * 5 + [None] * 5
