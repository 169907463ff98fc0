import json

import boto3
from shop import MODEL, PROMPT, QUESTION, SCHEMAS, TOOLS, run_each

client = boto3.client("bedrock-runtime", region_name="us-east-1")
tools = [{"toolSpec": {"name": name, "inputSchema": {"json": schema}}} for name, schema in SCHEMAS.items()]


def whole(**request):
    return client.converse(**request)["output"]["message"]["content"]


def stream(**request):
    blocks, text = [], ""
    call = None
    for event in client.converse_stream(**request)["stream"]:
        if "contentBlockStart" in event:
            call = event["contentBlockStart"]["start"]["toolUse"]
        elif "contentBlockDelta" in event:
            delta = event["contentBlockDelta"]["delta"]
            text += delta["toolUse"]["input"] if call else delta["text"]
        elif "contentBlockStop" in event:
            blocks.append({"toolUse": call | {"input": json.loads(text)}} if call else {"text": text})
            call, text = None, ""
    return blocks


def converse(ask):
    messages = [{"role": "user", "content": [{"text": QUESTION}]}]
    while True:
        blocks = ask(modelId=MODEL, system=[{"text": PROMPT}], toolConfig={"tools": tools}, messages=messages)
        results = [
            {
                "toolResult": {
                    "toolUseId": call["toolUseId"],
                    "content": [{"json": TOOLS[call["name"]](**call["input"])}],
                }
            }
            for block in blocks
            if (call := block.get("toolUse"))
        ]
        if not results:
            return blocks[0]["text"]
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


run_each(plain=lambda: converse(whole), streamed=lambda: converse(stream))
