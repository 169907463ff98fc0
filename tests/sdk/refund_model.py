"""A model on loopback that calls one tool, and answers once it has seen a result, in each provider's format."""

import base64
import json
import re
import struct
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "Your refund is on its way."
RESULT_MARKS = (
    '"role": "tool"',
    '"function_call_output"',
    '"tool_result"',
    '"functionResponse"',
    '"toolResult"',
)


class RefundModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tool = "issue_refund"
        self.args = {"order": "12345", "amount": 49}
        self.statuses = []
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self):
        keys = ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY")
        return dict.fromkeys((*keys, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "not-a-real-key") | {
            "MODEL_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CREWAI_DISABLE_TELEMETRY": "true",
            "CREWAI_TRACING_ENABLED": "false",
            "LANGSMITH_TRACING": "false",
            # Whatever a framework would still send elsewhere comes here, and is refused.
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
        }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text = json.dumps(body)
        self.server.requests.append(text)
        if self.server.statuses and (status := self.server.statuses.pop(0)) != 200:
            return self.reply("application/json", b'{"error": {"message": "busy"}}', status)
        call = None if any(mark in text for mark in RESULT_MARKS) else (self.server.tool, self.server.args)
        wire = next(wire for pattern, wire in FORMATS if re.search(pattern, self.path))
        whole, events = wire(call)
        if not body.get("stream") and "stream" not in self.path:
            self.reply("application/json", json.dumps(whole).encode())
        elif self.path.startswith("/model/"):
            self.reply("application/vnd.amazon.eventstream", b"".join(map(bedrock_frame, events)))
        else:
            lines = [
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                for event in events
            ]
            self.reply("text/event-stream", ("".join(lines) + "data: [DONE]\n\n" * (wire is chat)).encode())

    def reply(self, content_type, content, status=200):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(content)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(content)


def chat(call):
    message = {"role": "assistant", "content": None if call else ANSWER}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"index": 0, "id": "call_1", "type": "function", "function": function}]
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    head = {"id": "c1", "created": 1, "model": "gpt-4o-2024-08-06", "usage": usage}
    choice = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    chunk = head | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
    return head | {"object": "chat.completion", "choices": [choice | {"message": message}]}, [chunk]


def responses(call):
    item = {"id": "i1", "status": "completed"}
    if call:
        item |= {
            "type": "function_call",
            "call_id": "call_1",
            "name": call[0],
            "arguments": json.dumps(call[1]),
        }
    else:
        content = [{"type": "output_text", "text": ANSWER, "annotations": []}]
        item |= {"type": "message", "role": "assistant", "content": content}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    whole = {"id": "r1", "object": "response", "created_at": 1, "model": "gpt-4o", "status": "completed"}
    whole |= {"output": [item], "usage": usage}
    return whole, [{"type": "response.completed", "sequence_number": 0, "response": whole}]


def messages(call):
    if call:
        block = {"type": "tool_use", "id": "toolu_1", "name": call[0], "input": call[1]}
        empty, delta = (
            block | {"input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call[1])},
        )
    else:
        block = {"type": "text", "text": ANSWER}
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": ANSWER}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    head = {
        "id": "m1" if call else "m2",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
    }
    head["usage"] = {"input_tokens": 10, "output_tokens": 5}
    return head | stop | {"content": [block]}, [
        {"type": "message_start", "message": head | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]


def gemini(call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": ANSWER}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
    }
    return whole, [whole]


def converse(call):
    usage = {"usage": {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}, "metrics": {"latencyMs": 1}}
    stop = {"stopReason": "tool_use" if call else "end_turn"}
    at = {"contentBlockIndex": 0}
    block = {"text": ANSWER}
    parts = [{"contentBlockDelta": at | {"delta": block}}]
    if call:
        use = {"toolUseId": "t1", "name": call[0]}
        block = {"toolUse": use | {"input": call[1]}}
        parts = [
            {"contentBlockStart": at | {"start": {"toolUse": use}}},
            {"contentBlockDelta": at | {"delta": {"toolUse": {"input": json.dumps(call[1])}}}},
        ]
    events = [{"messageStart": {"role": "assistant"}}, *parts, {"contentBlockStop": at}]
    whole = {"output": {"message": {"role": "assistant", "content": [block]}}} | stop | usage
    return whole, [*events, {"messageStop": stop}, {"metadata": usage}]


def bedrock_frame(event):
    if "type" in event:
        event = {"chunk": {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}}
    ((kind, payload),) = event.items()
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in {":message-type": "event", ":event-type": kind}.items()
    )
    content = headers + json.dumps(payload).encode()
    frame = struct.pack(">II", len(content) + 16, len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + content
    return frame + struct.pack(">I", zlib.crc32(frame))


FORMATS = [
    ("/chat/completions", chat),
    ("/responses", responses),
    ("/messages|/invoke|[rR]awPredict", messages),
    ("[gG]enerateContent", gemini),
    ("/converse", converse),
]
