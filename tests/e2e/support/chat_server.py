"""The mock provider as a model that only talks, and a proxy in front of it."""

import json
import select
import socket
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mock_provider import Fault, MockProvider, Turn


def prompt_of(asked):
    return asked.body["messages"][-1]["content"]


class ChatServer(MockProvider):
    """`reply` is given each request, and returns a Fault, a text, or a value to send as JSON text."""

    def __init__(self, certificate=None):
        super().__init__(self.turn_for, certificate)
        self.answer("")

    def answer(self, reply):
        self.reply = lambda _: reply

    def turn_for(self, asked):
        reply = self.reply(asked)
        if isinstance(reply, Fault):
            return reply
        return Turn(reply if isinstance(reply, str) else json.dumps(reply))


class Tunnel(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.requests.append(self.path)
        with socket.create_connection(self.server.upstream.server_address) as upstream, suppress(OSError):
            self.send_response(200)
            self.end_headers()
            other = {self.connection: upstream, upstream: self.connection}
            while True:
                source = select.select(other, [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)


class Proxy(ThreadingHTTPServer):
    """Notes the address that each client asks for, and connects it to `upstream` whatever that is."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.upstream = upstream
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def self_signed(folder, subject):
    """A PEM file with a certificate for a subject such as IP:127.0.0.1, and its key."""
    request = [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=test",
        "-keyout",
        "-",
    ]
    command = ["openssl", *request, "-addext", f"subjectAltName={subject}"]
    path = folder / "server.pem"
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path
