"""Where spans keep calls and arguments, and what happens when they keep none."""

import json

import pytest
from harness import call, output
from outcomes import calls, echo, error_of, trajectory_of
from spans import EXPORT, OTEL, exports, genai, said, span, tool

ARGS = {"amount": 49, "notify": True}
RESULT = {"ok": True}
REQUEST = {"type": "tool_call", "id": "c1", "name": "pay", "arguments": ARGS}
FUNCTION = {"id": "c1", "type": "function", "function": {"name": "pay", "arguments": json.dumps(ARGS)}}
DETAILS = "gen_ai.client.inference.operation.details"


def paying(*events, **attributes):
    return tool("pay", 5, 6, args=None, events=events, **attributes)


def model(*events, name="model", start=1, end=4, parent="root", **attributes):
    return span(name, start, end, parent, events=events, **genai("chat") | attributes)


def replying(*parts, **options):
    return model(**{"gen_ai.output.messages": said("assistant", *parts)}, **options)


def steps_of(project, kind="tool_call", command=EXPORT):
    return [step for step in trajectory_of(project, command, **OTEL)["steps"] if step["type"] == kind]


TOOL_SPANS = {
    "Strands": paying(
        ("gen_ai.tool.message", {"role": "tool", "content": ARGS}),
        ("gen_ai.choice", {"message": [{"text": json.dumps(RESULT)}]}),
    ),
    "Strands, newer conventions": paying(
        (DETAILS, {"gen_ai.input.messages": said("tool", REQUEST)}),
        (
            DETAILS,
            {
                "gen_ai.output.messages": said(
                    "tool", {"type": "tool_call_response", "response": [{"json": RESULT}]}
                )
            },
        ),
    ),
    "ADK": paying(**{"gcp.vertex.agent.tool_call_args": ARGS, "gcp.vertex.agent.tool_response": RESULT}),
    "Python literals": paying(**{"input.value": repr(ARGS), "output.value": repr(RESULT)}),
    "no operation": span(
        "running tool", 5, 6, tool_arguments=ARGS, tool_response=RESULT, **{"gen_ai.tool.name": "pay"}
    ),
}


@pytest.mark.parametrize("source", TOOL_SPANS)
def test_a_tool_spans_arguments_and_result_are_read(project, source):
    exports(project, TOOL_SPANS[source])
    assert [(step["name"], step["args"], step["result"]) for step in steps_of(project)] == [
        ("pay", ARGS, RESULT)
    ]


MODEL_SPANS = {
    "an event with the messages": [model((DETAILS, {"gen_ai.output.messages": said("assistant", REQUEST)}))],
    "a choice": [model(("gen_ai.choice", {"message": {"role": "assistant", "tool_calls": [FUNCTION]}}))],
    "a choice as text": [
        model(("gen_ai.choice", {"gen_ai.event.content": {"message": {"tool_calls": [FUNCTION]}}}))
    ],
    "a completion": [
        model(("gen_ai.content.completion", {"gen_ai.completion": [{"tool_calls": [FUNCTION]}]}))
    ],
    "Strands": [
        model(
            ("gen_ai.choice", {"message": [{"toolUse": {"toolUseId": "c1", "name": "pay", "input": ARGS}}]})
        )
    ],
    "ADK, around the client's span": [
        model(
            **{
                "gcp.vertex.agent.llm_response": {
                    "content": {"parts": [{"function_call": {"name": "pay", "args": ARGS}}]}
                }
            }
        ),
        model(name="client", start=2, end=3, parent="model"),
    ],
    "the provider's own tool": [
        replying(
            {
                "type": "server_tool_call",
                "name": "pay",
                "server_tool_call": {"type": "mcp", "arguments": ARGS},
            }
        )
    ],
    "a tool span with none": [replying(REQUEST), paying()],
    "a tool span with objects": [
        replying(REQUEST),
        paying(**{"input.value": "{'amount': <Money at 0x7f3a>}"}),
    ],
}


@pytest.mark.parametrize("source", MODEL_SPANS)
def test_a_call_in_a_models_reply_is_read(project, source):
    exports(project, *MODEL_SPANS[source])
    assert [(step["name"], step["args"]) for step in steps_of(project)] == [("pay", ARGS)]


def test_a_part_of_an_unknown_type_is_a_write(project):
    exports(
        project,
        replying({"type": "reasoning", "content": "Hm."}, {"type": "get_paid", "amount": 49}, "Done."),
    )
    assert [(step["name"], step["args"], step["effect"]) for step in steps_of(project)] == [
        ("get_paid", {"amount": 49}, "write")
    ]


def test_the_server_of_a_providers_call_and_a_finish_reason_are_kept(project):
    details = {"type": "mcp", "server_label": "staging", "arguments": ARGS}
    part = {"type": "server_tool_call", "name": "pay", "server_tool_call": details}
    exports(project, replying(part, **{"gen_ai.response.finish_reasons": ["length"]}))
    reply, paid = trajectory_of(project, EXPORT, **OTEL)["steps"]
    assert (reply["finish_reason"], paid["server"]) == ("length", "staging")


def test_an_answer_that_is_a_json_list_stays_an_answer(project):
    exports(project, model(("gen_ai.choice", {"message": [{"order": 7}]})))
    run = trajectory_of(project, EXPORT, **OTEL)
    assert (calls(run), run["answer"]) == ([], '[{"order": 7}]')


def test_a_log_record_belongs_to_its_span(project):
    def any_value(value):
        if isinstance(value, dict):
            return {
                "kvlistValue": {
                    "values": [{"key": key, "value": any_value(inner)} for key, inner in value.items()]
                }
            }
        return (
            {"arrayValue": {"values": [*map(any_value, value)]}}
            if isinstance(value, list)
            else {"stringValue": value}
        )

    choice = {"traceId": "t", "spanId": "model", "eventName": "gen_ai.choice"}
    choice["body"] = any_value({"message": {"tool_calls": [FUNCTION]}})
    records = [choice, choice, {"body": any_value("Starting up")}]
    exports(project, model())
    project.write("logs/export", {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})
    send_logs = 'cd logs; OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="$OTEL_EXPORTER_OTLP_ENDPOINT/v1/logs" python3 ../export.py json'
    assert [step["args"] for step in steps_of(project, command=f"{EXPORT}; {send_logs}")] == [ARGS]


UNSEEN = {
    "absent": paying(),
    "blank": paying(**{"gen_ai.tool.call.arguments": ""}),
    "hidden by Strands": paying(("gen_ai.tool.message", {"content": "[REDACTED]"})),
    "hidden by OpenInference": paying(**{"input.value": "__REDACTED__"}),
    "blanked by ADK": paying(
        **{"gcp.vertex.agent.tool_call_args": "{}", "gcp.vertex.agent.tool_response": "{}"}
    ),
    "in a reply": replying({"type": "tool_call", "name": "pay"}),
}


@pytest.mark.parametrize("way", UNSEEN)
def test_a_write_whose_arguments_were_not_sent_is_an_error(project, way):
    exports(project, UNSEEN[way])
    assert "the arguments of pay" in error_of(project, EXPORT, **OTEL)
    project.trodden("record", code=3)
    assert not project.files()
    assert calls(trajectory_of(project, EXPORT, tools={"pay": {"effect": "read"}}, **OTEL)) == ["pay"]


@pytest.mark.parametrize("args", [ARGS, {}])
def test_another_source_may_have_the_arguments(project, args):
    exports(project, paying())
    (step,) = steps_of(project, command=f"{echo(call('pay', args), output('Done.'))}; {EXPORT}")
    assert step.get("args", {}) == args


def test_an_import_of_a_write_without_arguments_makes_no_baseline(project):
    exports(project, paying())
    result = project.trodden("import", "export", "--baseline", code=None)
    assert "the arguments of pay" in result.out + result.err
    assert not [name for name in project.files() if name.endswith(".json")]


def test_a_call_that_shows_nowhere_is_an_error(project):
    exports(project, model(**{"gen_ai.response.finish_reasons": ["tool_calls"]}))
    assert "not which one" in error_of(project, EXPORT, **OTEL)


def test_content_is_asked_for_unless_the_user_has_chosen(project):
    exports(project, tool("pay", 1, 2))
    command = (
        f"{EXPORT}; echo $OTEL_SEMCONV_STABILITY_OPT_IN $OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
    )
    assert trajectory_of(project, command, **OTEL)["answer"] == "gen_ai_latest_experimental SPAN_ONLY"
    project.write(".env", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true")
    assert (
        trajectory_of(project, command, env={"OTEL_SEMCONV_STABILITY_OPT_IN": "http"}, **OTEL)["answer"]
        == "http"
    )


def test_the_span_that_adk_adds_after_parallel_calls_is_no_call(project):
    exports(project, tool("get_a", 1, 5), tool("get_b", 2, 6), tool("(merged tools)", 7, 8, args=None))
    assert [step["name"] for step in steps_of(project)] == ["get_a", "get_b"]


def test_two_instrumentors_give_one_call(project):
    tokens = {"gen_ai.usage.input_tokens": 10}
    framework = [replying(REQUEST, start=1, end=9), tool("pay", 10, 19, args=None) | {"spanId": "outer"}]
    client = [
        model(name="client", start=2, end=8, **tokens),
        tool("pay", 11, 18, args=ARGS | {"currency": "USD"}),
    ]
    exports(project, framework=framework, client=client)
    run = trajectory_of(project, EXPORT, **OTEL)
    assert [step["type"] for step in run["steps"]] == ["llm_call", "tool_call"]
    assert (run["steps"][1]["args"], run["usage"]["total_tokens"]) == (ARGS | {"currency": "USD"}, 10)


def test_a_tool_span_within_one_of_its_name_is_the_same_call_unless_it_recurses(project):
    def nested(*arguments):
        return [
            tool("pay", 1, 9 - depth, f"pay{depth - 1}", args) | {"spanId": f"pay{depth}"}
            for depth, args in reversed(list(enumerate(arguments)))
        ]

    exports(project, library=nested(None, ARGS, ARGS))
    assert [step["args"] for step in steps_of(project)] == [ARGS]
    exports(project, library=nested(ARGS, {"amount": 1}))
    assert len(steps_of(project)) == 2


def test_a_handoff_needs_no_arguments(project):
    exports(project, span("handoff to billing", 1, 2, **{"openinference.span.kind": "TOOL"}))
    assert [step["name"] for step in steps_of(project)] == ["handoff to billing"]


def test_overlapping_replies_with_one_call_id_are_one_reply(project):
    exports(project, replying(REQUEST, start=1, end=9), replying(REQUEST, name="client", start=2, end=8))
    assert len(steps_of(project)) == 1


@pytest.mark.parametrize("libraries", [["framework"], ["framework", "client"]])
def test_equal_calls_that_ran_at_once_stay_two(project, libraries):
    spans = {
        library: [
            tool("pay", depth, 9 - depth, args=ARGS) | {"spanId": f"{library}{copy}"} for copy in range(2)
        ]
        for depth, library in enumerate(libraries)
    }
    exports(project, **spans)
    assert len(steps_of(project)) == 2
