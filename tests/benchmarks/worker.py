"""Times replayed LangGraph cases through a worker, and with a process each.

python3 tests/benchmarks/worker.py [--cases 100] [--jobs 2]
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "e2e" / "support"), str(TESTS / "sdk")]

from harness import ROOT, Project, python_env  # noqa: E402
from refund_model import RefundModel  # noqa: E402

TARGET = 10
AGENT = """
import trodden
from langchain.agents import create_agent

def issue_refund(order: str, amount: int) -> str:
    '''Refund an order.'''
    return "refunded"

graph = create_agent("openai:gpt-4o", tools=[issue_refund])

def run(request):
    return graph.invoke({"messages": [("user", request.input)]})["messages"][-1].content

if __name__ == "__main__":
    trodden.emit("output", value=run(trodden.request()))
"""
WORKER = {"entrypoint": "agent:run"}
PROCESS = {"command": ["python3", "agent.py"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=min(4, os.cpu_count()))
    options = parser.parse_args()
    cases = [{"id": f"order-{number}", "input": f"Refund order {number}"} for number in range(options.cases)]
    with tempfile.TemporaryDirectory() as folder, RefundModel() as model:
        project = Project(Path(folder) / "project")
        project.env |= model.environment() | {"PYTHONPATH": str(ROOT / "src" / "sdk" / "python")}
        project.env["PATH"] = f"{python_env(TESTS / 'sdk' / 'frameworks.txt')}:{project.env['PATH']}"
        # Recording compiles the bytecode, so that neither side pays for that.
        del project.env["PYTHONDONTWRITEBYTECODE"]
        project.write("agent.py", AGENT)

        def seconds(agent, *command):
            project.configure(agent=agent, capture=["openai"], jobs=options.jobs, cases=cases)
            started = time.perf_counter()
            project.trodden(*command, timeout=None)
            return time.perf_counter() - started

        seconds(WORKER, "record")
        live_requests = len(model.requests)
        worker, process = (seconds(agent, "run", "--replay", "--strict") for agent in (WORKER, PROCESS))
        assert len(model.requests) == live_requests, "a replay reached the model"
    print(
        f"{options.cases} cases, {options.jobs} jobs: worker {worker:.1f} s, a process each {process:.1f} s"
    )
    print(f"the worker is {process / worker:.1f} times faster (target: {TARGET})")
    return int(process / worker < TARGET)


if __name__ == "__main__":
    sys.exit(main())
