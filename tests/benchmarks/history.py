"""How `log` and `show` slow down as the run store grows. Exits 1 where one takes over 3 times as long.

python3 tests/benchmarks/history.py [--runs 100000]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BINARY = Path(os.environ.get("TRODDEN_BINARY", Path(__file__).parents[2] / "build" / "trodden")).resolve()
SMALL = 100
BATCH = 10_000
MOST_SLOWDOWN = 3


def events_of(number: int, now_ms: int) -> list[dict[str, object]]:
    start = {
        "type": "start",
        "suite": f"suite-{number % 2}",
        "case": f"case-{number % 2}",
        "input": "Refund an order",
        "tags": ["first"] if number == 0 else ["later"],
        "time_ms": now_ms + number,
    }
    calls: list[dict[str, object]] = [
        {"type": "tool_call", "name": "get_order", "args": {"order": number + n}, "result": "paid"}
        for n in range(5)
    ]
    model = {"type": "llm_call", "model": "m", "input_tokens": 900, "output_tokens": 80}
    return [start, model, *calls, {"type": "output", "value": "Refunded."}, {"type": "end"}]


def fill(folder: Path, runs: int) -> str:
    """Returns the id of the oldest run."""
    folder.mkdir()
    now_ms = int(time.time() * 1000) - runs
    for first in range(0, runs, BATCH):
        numbers = range(first, min(first + BATCH, runs))
        lines = (json.dumps(event) + "\n" for number in numbers for event in events_of(number, now_ms))
        (folder / "events.jsonl").write_text("".join(lines))
        subprocess.run([BINARY, "import", "events.jsonl"], cwd=folder, check=True, capture_output=True)
    stored = json.loads(subprocess.check_output([BINARY, "stats", "--json"], cwd=folder))["total"]["runs"]
    if stored != runs:
        sys.exit(f"the store holds {stored} runs, not {runs}")
    oldest = json.loads(subprocess.check_output([BINARY, "log", "--json", "--tag", "first"], cwd=folder))
    return str(oldest["runs"][0]["id"])


def milliseconds(command: list[str], folder: Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (time.perf_counter() - started) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=31)
    options = parser.parse_args()
    commands = [
        "log",
        "log --case case-1 --model m",
        "log --tag first",
        "log --verdict error",
        "log --days 7",
        "show ID --steps",
    ]

    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        stores = {Path(scratch) / "small": SMALL, Path(scratch) / "large": options.runs}
        oldest = {folder: fill(folder, runs) for folder, runs in stores.items()}
        print(f"| Command | {SMALL} runs | {options.runs:,} runs | Ratio |\n|---|---|---|---|")
        for command in commands:
            times: dict[Path, list[float]] = {folder: [] for folder in stores}
            for _ in range(options.repeats):
                for folder in stores:
                    words = command.replace("ID", oldest[folder][:9]).split()
                    times[folder].append(milliseconds([str(BINARY), *words], folder))
            small, large = (statistics.median(taken) for taken in times.values())
            worst = max(worst, large / small)
            print(f"| `{command}` | {small:.1f} ms | {large:.1f} ms | {large / small:.2f} |")
    return int(worst > MOST_SLOWDOWN)


if __name__ == "__main__":
    sys.exit(main())
