"""Pairs of real agent runs, from the folder named by TRODDEN_DATA. docs/accuracy.md has the method."""

import hashlib
import json
import os
import random
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from pathlib import Path

SAMPLE = 1000
HALVES = ("development", "held out")
# The greatest share of correct re-runs that may be flagged, and the least share of wrong ones to be caught.
TARGETS = {
    "agentdojo": (0.12, 0.88),
    "workbench": (0.04, 0.99),
    "airline": (0.031, 0.96),
    "hotpotqa": (0.015, 0.70),
    "evouna-tq": (0.03, 0.70),
    "evouna-nq": (0.17, 0.62),
    "summedits": (0.02, 0.45),
}


@dataclass(eq=False)
class Run:
    task: str
    correct: bool
    events: list
    effects: str | None = None
    may_be_baseline: bool = True

    @property
    def half(self):
        """By a hash of the task. A third part of its name only tells two wordings of one task apart."""
        name = "/".join(str(self.task).split("/")[:2])
        return HALVES[hashlib.sha256(name.encode()).digest()[0] % 2]


@dataclass
class Dataset:
    name: str
    runs: list
    most_flagged: float
    least_caught: float
    settings: dict = field(default_factory=dict)
    sample: int | None = SAMPLE

    @cached_property
    def pairs(self):
        """Ordered pairs of runs of one task whose first run is correct: a seeded sample of each label."""
        tasks = defaultdict(list)
        for run in self.runs:
            tasks[run.task].append(run)
        pairs = [
            (first, second)
            for runs in tasks.values()
            for first, second in permutations(runs, 2)
            if first.correct and first.may_be_baseline
        ]
        # Either verdict can be defended for two correct runs that wrote different things.
        harmless = [pair for pair in pairs if pair[1].correct and pair[0].effects == pair[1].effects]
        wrong = [pair for pair in pairs if not pair[1].correct]
        return [
            pair
            for label in (harmless, wrong)
            for pair in random.Random(0).sample(label, min(len(label), self.sample or len(label)))
        ]


@dataclass
class Score:
    flagged: int
    correct: int
    caught: int
    wrong: int

    @classmethod
    def of(cls, pairs, failures, half=None):
        """`failures` says of each pair whether its second run failed the build."""
        outcomes = [
            (second.correct, failed)
            for (_, second), failed in zip(pairs, failures, strict=True)
            if half in (None, second.half)
        ]
        correct = [failed for is_correct, failed in outcomes if is_correct]
        wrong = [failed for is_correct, failed in outcomes if not is_correct]
        return cls(sum(correct), len(correct), sum(wrong), len(wrong))

    @property
    def flagged_share(self):
        return self.flagged / max(self.correct, 1)

    @property
    def caught_share(self):
        return self.caught / max(self.wrong, 1)

    def __str__(self):
        return (
            f"flagged {self.flagged_share:6.1%} ({self.flagged}/{self.correct})  "
            f"caught {self.caught_share:6.1%} ({self.caught}/{self.wrong})"
        )


def airline_events(messages):
    events = []
    for message in messages:
        if message["role"] in ("user", "assistant") and message["content"]:
            events.append({"type": "message", "role": message["role"], "text": message["content"]})
        for call in message.get("tool_calls") or []:
            function = call["function"]
            events.append({"type": "tool_call", "name": function["name"], "args": function["arguments"]})
        if message["role"] == "tool":
            # Call ids repeat in these files, so a result goes to the first call still without one.
            call = next(e for e in events if e["type"] == "tool_call" and not e.keys() & {"result", "error"})
            call["error" if message["content"].startswith("Error") else "result"] = message["content"]
    replies = [event["text"] for event in events if event.get("role") == "assistant"]
    return [*events, {"type": "output", "value": replies[-1]}]


def hotpotqa_events(row):
    return [
        {"type": "message", "role": "user", "text": row["question"]},
        *({"type": "tool_call", "name": call["name"], "args": call["args"]} for call in row["calls"]),
        {"type": "output", "value": row["answer"]},
    ]


def rows_of(path):
    return map(json.loads, path.read_bytes().splitlines())


def datasets(names=()):
    """Each set, or each of those named, with the figures that it must reach."""
    if not os.environ.get("TRODDEN_DATA"):
        sys.exit("set TRODDEN_DATA to the folder of real runs; docs/accuracy.md says where they come from")
    folder = Path(os.environ["TRODDEN_DATA"])
    if unknown := set(names) - TARGETS.keys():
        sys.exit(f"no set is named {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    for name in names or TARGETS:
        if name == "airline":
            rows = json.loads((folder / "tau-airline-gpt-4o.json").read_bytes())
            runs = [Run(row["task_id"], row["reward"] == 1, airline_events(row["traj"])) for row in rows]
            # The benchmark's reward ignores this tool.
            settings = {"tools": {"transfer_to_human_agents": {"effect": "read"}}}
            yield Dataset(name, runs, *TARGETS[name], settings, sample=None)
        elif name == "hotpotqa":
            rows = rows_of(folder / "hotpotqa-gpt-4o.jsonl")
            runs = [Run(row["task_id"], row["correct"], hotpotqa_events(row)) for row in rows]
            yield Dataset(name, runs, *TARGETS[name], sample=None)
        else:
            runs = [
                Run(row["task"], row["correct"], row["events"], row.get("effects"), row.get("baseline", True))
                for row in rows_of(folder / "runs" / f"{name}.jsonl")
            ]
            yield Dataset(name, runs, *TARGETS[name])
