"""A worker that plays each logged conversation through the openai client, one request for each reply."""

import json
import sys

import openai

client = openai.OpenAI()
for line in sys.stdin:
    case = json.loads(line)
    messages = case["input"]
    streamed = int(case["case"]) % 2 == 1
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            # As extra_body, the history skips the client's type conversion, which would take minutes.
            history = {"messages": messages[:index]}
            reply = client.chat.completions.create(
                model="gpt-4o", messages=[], extra_body=history, user=case["case"], stream=streamed
            )
            if streamed:
                list(reply)
    print('{"type": "end"}', flush=True)
