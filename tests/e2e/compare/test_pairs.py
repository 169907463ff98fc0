"""The comparison rules through the real binary, on labelled pairs and on real runs."""

import json
import subprocess
import sys
from collections import defaultdict

import pytest
from harness import BINARY, ROOT, Project, data_file


def verdicts_of(project, settings, pairs):
    project.configure(cases=[{"id": case, "input": ""} for case in pairs], **settings)
    for side, command in (("before", "record"), ("after", "run")):
        for case, pair in pairs.items():
            project.script(case, *pair[side])
        result = project.trodden(command, "--json", code=0 if command == "record" else None)
    return {pairs[case]["name"]: verdict for case, verdict in result.verdicts.items()}


@pytest.mark.parametrize("name", ["pairs.jsonl", "pairs-in-the-wild.jsonl"])
def test_each_labelled_pair_gets_its_verdict(tmp_path, name):
    pairs = [json.loads(line) for line in data_file(name).read_bytes().splitlines()]
    by_settings = defaultdict(dict)
    for number, pair in enumerate(pairs):
        by_settings[json.dumps(pair.get("config", {}))][f"pair-{number}"] = pair
    verdicts = {}
    for number, (settings, group) in enumerate(by_settings.items()):
        verdicts |= verdicts_of(Project(tmp_path / str(number)), json.loads(settings), group)
    assert verdicts
    assert verdicts == {pair["name"]: pair["expect"] for pair in pairs}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("agentdojo", "airline", "hotpotqa", "evouna-tq", "evouna-nq", "summedits"),
        pytest.param(
            "workbench", marks=pytest.mark.xfail(strict=True, reason="flags 6.2%, for a target of 4%")
        ),
    ],
)
def test_accuracy_on_real_runs_meets_its_targets(name):
    done = subprocess.run(
        [sys.executable, "-B", ROOT / "tests" / "benchmarks" / "accuracy.py", name],
        env={
            "TRODDEN_BINARY": str(BINARY),
            "TRODDEN_DATA": str(data_file("").resolve()),
            "PATH": "/usr/bin:/bin",
        },
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(" ok ") == 1
