"""An agent that knows OpenTelemetry and nothing of trodden. OpenInference traces its model calls."""

import json
import sys

import openai
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
OpenAIInstrumentor().instrument()
tracer = trace.get_tracer("agent")
client = openai.OpenAI()


def execute(call):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.function.name,
        "gen_ai.tool.call.arguments": call.function.arguments,
    }
    with tracer.start_as_current_span(f"execute_tool {call.function.name}", attributes=attributes):
        if json.loads(call.function.arguments)["amount"] > 1000:
            raise ValueError("over the limit")
        return "refunded"


def answer(question):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
    with tracer.start_as_current_span(
        "invoke_agent support", attributes={"gen_ai.operation.name": "invoke_agent"}
    ):
        while (
            reply := client.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message
        ).tool_calls:
            messages.append(reply)
            messages += [
                {"role": "tool", "tool_call_id": c.id, "content": execute(c)} for c in reply.tool_calls
            ]


for question in sys.argv[1:]:
    answer(question)
if not sys.argv[1:]:
    for line in sys.stdin:
        answer(json.loads(line)["input"])
        print('{"type":"end"}')
