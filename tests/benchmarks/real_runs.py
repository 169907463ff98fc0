"""Pairs of real agent runs, from the folder named by TRODDEN_DATA. docs/accuracy.md has the method."""

import json
import os
import sys
from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path


@dataclass(eq=False)
class Run:
    task: str
    correct: bool
    events: list


@dataclass
class Dataset:
    name: str
    runs: list
    settings: dict
    most_flagged: float
    least_caught: float

    @property
    def pairs(self):
        """Every ordered pair of runs of one task whose first run is correct."""
        tasks = defaultdict(list)
        for run in self.runs:
            tasks[run.task].append(run)
        return [pair for runs in tasks.values() for pair in permutations(runs, 2) if pair[0].correct]


@dataclass
class Score:
    flagged: int
    correct: int
    caught: int
    wrong: int

    @classmethod
    def of(cls, pairs, failures):
        """`failures` says of each pair whether its second run failed the build."""
        outcomes = list(zip((second.correct for _, second in pairs), failures, strict=True))
        correct = [failed for is_correct, failed in outcomes if is_correct]
        wrong = [failed for is_correct, failed in outcomes if not is_correct]
        return cls(sum(correct), len(correct), sum(wrong), len(wrong))

    @property
    def flagged_share(self):
        return self.flagged / self.correct

    @property
    def caught_share(self):
        return self.caught / self.wrong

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


def datasets():
    if not os.environ.get("TRODDEN_DATA"):
        sys.exit("set TRODDEN_DATA to the folder of real runs; docs/accuracy.md says where they come from")
    folder = Path(os.environ["TRODDEN_DATA"])
    airline = json.loads((folder / "tau-airline-gpt-4o.json").read_bytes())
    hotpotqa = map(json.loads, (folder / "hotpotqa-gpt-4o.jsonl").read_bytes().splitlines())
    return [
        Dataset(
            "airline",
            [Run(row["task_id"], row["reward"] == 1, airline_events(row["traj"])) for row in airline],
            # The benchmark's reward ignores this tool.
            {"tools": {"transfer_to_human_agents": {"effect": "read"}}},
            most_flagged=0.05,
            least_caught=0.95,
        ),
        Dataset(
            "hotpotqa",
            [Run(row["task_id"], row["correct"], hotpotqa_events(row)) for row in hotpotqa],
            {},
            most_flagged=0.06,
            least_caught=0.60,
        ),
    ]
