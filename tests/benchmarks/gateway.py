"""Measures what the gateway adds to a request, and how many streams it holds at once.

python3 tests/benchmarks/gateway.py [--requests 2000] [--kilobytes 16] [--streams 64]
"""

import argparse
import json
import sys
import tempfile
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e" / "support"))

from harness import Project
from mock_provider import MockProvider, Turn

TARGET_MS = 1
CLIENT = """
import http.client, json, os, statistics, sys, time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

class Client:
    def __init__(self, variable):
        self.url = urlsplit(os.environ[variable])
        self.connection = http.client.HTTPConnection(self.url.netloc)

    def timed(self, body):
        started = time.perf_counter()
        self.connection.request("POST", self.url.path + "/chat/completions", body)
        response = self.connection.getresponse()
        self.content = response.read()
        assert response.status == 200
        return (time.perf_counter() - started) * 1000

def request(number, kilobytes, **fields):
    history = [{"role": "assistant" if i % 2 else "user", "content": f"Line {i}. " * 125} for i in range(kilobytes)]
    messages = [*history, {"role": "user", "content": f"Question {number}"}]
    return json.dumps({"model": "gpt-4o", "messages": messages} | fields).encode()

def latency(count, kilobytes):
    clients = Client("DIRECT_URL"), Client("OPENAI_BASE_URL")
    bodies = (request(number, kilobytes) for number in range(count))
    times = [[client.timed(body) for client in clients] for body in bodies]
    return [statistics.median(column) for column in zip(*times)]

def streams(count):
    def is_whole(number):
        client = Client("OPENAI_BASE_URL")
        client.timed(request(number, 1, stream=True))
        return client.content.endswith(b"data: [DONE]\\n\\n")
    with ThreadPoolExecutor(count) as pool:
        return sum(pool.map(is_whole, range(count)))

with open("figures.json", "w") as figures:
    json.dump(globals()[sys.argv[1]](*map(int, sys.argv[2:])), figures)
"""


def measure(project, *arguments):
    project.trodden(
        "record", "--update", "--capture", "openai", "--", sys.executable, "client.py", *arguments
    )
    return json.loads(project.read("figures.json"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--kilobytes", type=int, default=16)
    parser.add_argument("--streams", type=int, default=64)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        MockProvider(lambda asked: Turn("An answer. " * 20)) as provider,
    ):
        project = Project(Path(folder) / "project")
        project.env |= provider.environment("openai") | {"DIRECT_URL": provider.url + "/v1"}
        project.write("client.py", CLIENT)
        direct, captured = measure(project, "latency", options.requests, options.kilobytes)
        # No stream gets its second chunk until all have their first.
        all_open = threading.Barrier(options.streams, timeout=30)
        provider.before_frame = lambda index: index == 1 and all_open.wait()
        held = measure(project, "streams", options.streams)
    print(f"{options.requests} requests of {options.kilobytes} KB, each sent both ways in turn")
    print(f"median: {direct:.3f} ms direct, {captured:.3f} ms through the gateway")
    print(f"added: {captured - direct:.3f} ms (target: at most {TARGET_MS})")
    print(f"streams open at once, and delivered whole: {held} of {options.streams}")
    return int(captured - direct > TARGET_MS or held < options.streams)


if __name__ == "__main__":
    sys.exit(main())
