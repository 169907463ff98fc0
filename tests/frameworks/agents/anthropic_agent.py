import json

import anthropic
from shop import MODEL, PROMPT, QUESTION, SCHEMAS, TOOLS, run_each

client = anthropic.Anthropic()
tools = [{"name": name, "input_schema": schema} for name, schema in SCHEMAS.items()]


def stream(**request):
    with client.messages.stream(**request) as events:
        return events.get_final_message()


def converse(ask):
    messages = [{"role": "user", "content": QUESTION}]
    while True:
        reply = ask(model=MODEL, max_tokens=500, system=PROMPT, tools=tools, messages=messages)
        if reply.stop_reason != "tool_use":
            return reply.content[0].text
        results = [
            {
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": json.dumps(TOOLS[call.name](**call.input)),
            }
            for call in reply.content
            if call.type == "tool_use"
        ]
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


run_each(plain=lambda: converse(client.messages.create), streamed=lambda: converse(stream))
