"""How often the statistical gate is right, by seeded simulation through the built binary.

Each trial records 100 cases three times and then runs them under the gate in three scenarios. A run
that goes wrong does so in a way never seen before. Exits 1 where a target is missed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BINARY = Path(
    os.environ.get("TRODDEN_BINARY", Path(__file__).resolve().parents[2] / "build" / "trodden")
).resolve()
CASES = 100
MOST_RUNS = 24
NOISE = 0.05
SCENARIOS = {
    "unchanged": lambda case: NOISE,
    "one case always wrong": lambda case: 1.0 if case == 0 else NOISE,
    "every case from 5% to 20%": lambda case: 0.20,
}


def write_runs(folder, generator, wrong_rate, runs):
    """The agent is a script that prints the file for its run, so that a trial starts few processes."""
    for run in range(runs):
        events = []
        for case in range(CASES):
            amount = generator.randrange(100, 10**9) if generator.random() < wrong_rate(case) else 49
            events += [
                {"type": "start", "case": f"case-{case}"},
                {"type": "tool_call", "name": "issue_refund", "args": {"amount": amount}},
            ]
        (folder / f"run-{run}").write_text("".join(json.dumps(event) + "\n" for event in events))


def trodden(folder, *arguments):
    command = [BINARY, *arguments, "--json", "--", "sh", "-c", 'exec cat "run-$TRODDEN_RUN"']
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"trodden exited {done.returncode}: {done.stderr}")
    return json.loads(done.stdout)


def trial(seed):
    generator = random.Random(seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_runs(folder, generator, SCENARIOS["unchanged"], 3)
        trodden(folder, "record", "--runs", "3")
        outcomes = {}
        for scenario, wrong_rate in SCENARIOS.items():
            write_runs(folder, generator, wrong_rate, MOST_RUNS * 3)
            report = trodden(folder, "run", "--gate")
            outcomes[scenario] = (report["exit_code"], sum(case["runs"] for case in report["cases"]) / CASES)
        return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    count = parser.parse_args().trials
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        trials = list(pool.map(trial, range(count)))

    red = {name: sum(outcomes[name][0] for outcomes in trials) / count for name in SCENARIOS}
    runs = {name: sum(outcomes[name][1] for outcomes in trials) / count for name in SCENARIOS}
    print(f"| Scenario, {count} trials | Red | Runs a case |\n|---|---|---|")
    for name in SCENARIOS:
        print(f"| {name} | {red[name]:.1%} | {runs[name]:.2f} |")
    unchanged, one_wrong, all_worse = red.values()
    return (
        0 if unchanged <= 0.05 and runs["unchanged"] <= 1.3 and one_wrong >= 0.99 and all_worse >= 0.85 else 1
    )


if __name__ == "__main__":
    sys.exit(main())
