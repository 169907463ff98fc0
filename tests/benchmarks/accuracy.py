"""How often the built binary is right on real runs. Exits 1 where a target is missed.

Each pair of runs is one case of a script: its first run is recorded, and its second is run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from real_runs import HALVES, Score, datasets

BINARY = Path(
    os.environ.get("TRODDEN_BINARY", Path(__file__).resolve().parents[2] / "build" / "trodden")
).resolve()


def play(folder, runs, *arguments):
    """The report's cases, in the order of `runs`."""
    with (folder / "events").open("w") as events:
        for case, run in enumerate(runs):
            for event in [{"type": "start", "case": f"pair-{case}"}, *run.events]:
                print(json.dumps(event), file=events)
    done = subprocess.run([BINARY, *arguments, "--json"], cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"trodden exited {done.returncode}: {done.stderr}")
    cases = {case["id"]: case for case in json.loads(done.stdout)["cases"]}
    return [cases[f"pair-{case}"] for case in range(len(runs))]


def judged(dataset):
    """The report's case for each pair."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = {"agent": {"command": ["cat", "events"]}} | dataset.settings
        (folder / "trodden.yaml").write_text(json.dumps(settings))
        play(folder, [first for first, _ in dataset.pairs], "record")
        cases = play(folder, [second for _, second in dataset.pairs], "run")
    if unjudged := {case["verdict"] for case in cases} - {"PASS", "DRIFTED", "REGRESSED"}:
        sys.exit(f"{dataset.name}: some pairs came out {', '.join(unjudged)}")
    return cases


def show_mistakes(pairs, cases):
    for (first, second), case in zip(pairs, cases, strict=True):
        if first.half == "development" and (case["verdict"] == "REGRESSED") == second.correct:
            changes = [change for change in case["changes"] if change["severity"] == "suspicious"]
            reasons = "; ".join(f"{change['summary']}: {change.get('detail') or ''}" for change in changes)
            print(f"  {'flagged' if second.correct else 'missed'} {first.task} {reasons}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help="the sets to measure; all by default")
    parser.add_argument("--mistakes", action="store_true", help="list the development half's wrong verdicts")
    options = parser.parse_args()
    missed = False
    for dataset in datasets(options.sets):
        cases = judged(dataset)
        regressed = [case["verdict"] == "REGRESSED" for case in cases]
        score = Score.of(dataset.pairs, regressed)
        holds = score.flagged_share <= dataset.most_flagged and score.caught_share >= dataset.least_caught
        target = f"at most {dataset.most_flagged:.1%}, at least {dataset.least_caught:.0%}"
        print(f"{dataset.name:10} {'all':12} {score}  {'ok' if holds else 'MISSED'} ({target})")
        for half in HALVES:
            print(f"{dataset.name:10} {half:12} {Score.of(dataset.pairs, regressed, half)}")
        # --strict changes no verdict: it makes DRIFTED fail too.
        strict = Score.of(dataset.pairs, [case["verdict"] != "PASS" for case in cases])
        print(f"{dataset.name:10} {'--strict':12} {strict}", flush=True)
        if options.mistakes:
            show_mistakes(dataset.pairs, cases)
        missed |= not holds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
