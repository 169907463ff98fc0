"""A model API on loopback, which speaks as OpenAI or Anthropic does, and a proxy in front of it."""

import json
import select
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response other than a model's text."""

    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


class Loopback(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()


def completion(path, model, text):
    if path.endswith("/messages"):
        content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
        usage = {"input_tokens": 20, "cache_read_input_tokens": 10, "output_tokens": 5}
        return {"type": "message", "model": model, "content": content, "usage": usage}
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return {"model": model, "choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 5}}


class ChatHandler(QuietHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path, headers, body, time.monotonic())
        self.server.requests.append(request)
        reply = self.server.reply(request)
        if not isinstance(reply, Raw):
            text = reply if isinstance(reply, str) else json.dumps(reply)
            reply = Raw(200, json.dumps(completion(self.path, body["model"], text)))
        content = reply.body.encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


class ChatServer(Loopback):
    """`reply` is given each request, and returns a Raw, a text, or a value to send as JSON text."""

    def __init__(self, certificate=None):
        super().__init__(ChatHandler)
        self.answer("")
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def answer(self, *replies):
        """Gives these in turn, and the last one from then on."""
        left = list(replies)
        self.reply = lambda _: left.pop(0) if len(left) > 1 else left[0]


class TunnelHandler(QuietHandler):
    def do_CONNECT(self):
        self.server.requests.append(self.path)
        with socket.create_connection(self.server.upstream.server_address) as upstream:
            self.send_response(200)
            self.end_headers()
            other = {self.connection: upstream, upstream: self.connection}
            while True:
                source = select.select(other, [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)


class Proxy(Loopback):
    """Notes the address that each client asks for, and connects it to `upstream` whatever that is."""

    def __init__(self, upstream):
        super().__init__(TunnelHandler)
        self.upstream = upstream
        self.url = f"http://127.0.0.1:{self.server_port}"


def self_signed(folder, subject):
    """A certificate for a subject such as IP:127.0.0.1, with its key beside it."""
    path = folder / "server.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-days",
        "2",
        "-subj",
        "/CN=test",
    ]
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run(
        ["openssl", *request, "-addext", f"subjectAltName={subject}", *files], check=True, capture_output=True
    )
    return path
