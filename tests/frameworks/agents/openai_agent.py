import asyncio
import json

import openai
from shop import MODEL, PROMPT, QUESTION, SCHEMAS, TOOLS, run_each

FUNCTIONS = [{"name": name, "parameters": schema} for name, schema in SCHEMAS.items()]
SETTINGS = {"model": MODEL, "tools": [{"type": "function", "function": function} for function in FUNCTIONS]}


def opening():
    return [{"role": "system", "content": PROMPT}, {"role": "user", "content": QUESTION}]


def result_of(function):
    return json.dumps(TOOLS[function.name](**json.loads(function.arguments)))


def follow_up(message):
    calls = message.tool_calls
    return [
        message,
        *({"role": "tool", "tool_call_id": call.id, "content": result_of(call.function)} for call in calls),
    ]


def converse(client):
    messages = opening()
    while (
        message := client.chat.completions.create(messages=messages, **SETTINGS).choices[0].message
    ).tool_calls:
        messages += follow_up(message)
    return message.content


async def converse_streaming():
    messages = opening()
    tools = [{"type": "function", "function": function | {"strict": True}} for function in FUNCTIONS]
    async with openai.AsyncOpenAI() as client:
        while True:
            async with client.chat.completions.stream(messages=messages, model=MODEL, tools=tools) as stream:
                message = (await stream.get_final_completion()).choices[0].message
            if not message.tool_calls:
                return message.content
            messages += follow_up(message)


def respond_streaming():
    client = openai.OpenAI()
    settings = {
        "model": MODEL,
        "instructions": PROMPT,
        "tools": [{"type": "function"} | f for f in FUNCTIONS],
    }
    turn = {"input": QUESTION}
    while True:
        with client.responses.stream(**settings, **turn) as stream:
            text = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
            response = stream.get_final_response()
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return text
        results = [
            {"type": "function_call_output", "call_id": call.call_id, "output": result_of(call)}
            for call in calls
        ]
        turn = {"input": results, "previous_response_id": response.id}


run_each(
    plain=lambda: converse(openai.OpenAI()),
    streamed=lambda: asyncio.run(converse_streaming()),
    responses=respond_streaming,
    azure=lambda: converse(openai.AzureOpenAI(api_version="2024-10-21")),
)
