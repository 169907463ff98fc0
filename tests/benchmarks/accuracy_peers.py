"""brooder, EvalView and agentevals over the pairs of accuracy.py, with no model to judge.

Run it with a Python that has accuracy_peers.txt installed, and with no network (`unshare -n`). Each
tool's comparison is called as a library. Its best setting is the one with the most caught less
flagged, chosen on these same pairs. "Filtered" lets that search also choose what the tool is shown,
as its user could with code of their own.
"""

import asyncio
import json
import logging
import os
import re
import sys
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import product

from real_runs import Score, datasets

os.environ |= {"EVALVIEW_TELEMETRY_DISABLED": "1", "LANGSMITH_TRACING": "false", "DO_NOT_TRACK": "1"}

# The verbs of the tools that write, in all of the sets.
WRITES = re.compile(
    r"(^|\.)(add|append|book|cancel|create|delete|forward|reply|reschedule|schedule|send|share|update)_"
)
# WorkBench's tools report a failure as an ordinary result.
FAILURE = re.compile(r"not (found|valid|provided)|^Invalid|^Missing")


def succeeded(call):
    return "error" not in call and not FAILURE.search(str(call.get("result"))[:100])


FILTERS = {
    "": lambda call: True,
    "writes only": lambda call: WRITES.search(call["name"]),
    "successful writes only": lambda call: WRITES.search(call["name"]) and succeeded(call),
}


def arguments_of(call):
    args = call.get("args") or {}
    with suppress(TypeError, ValueError):
        args = json.loads(args)
    return args if isinstance(args, dict) else {"input": args}


@cache
def calls_of(run, shown):
    calls = [event for event in run.events if event["type"] == "tool_call" and FILTERS[shown](event)]
    return [call | {"args": arguments_of(call)} for call in calls]


def answer_of(run):
    answer = next((event["value"] for event in reversed(run.events) if event["type"] == "output"), "")
    return answer if isinstance(answer, str) else json.dumps(answer)


def question_of(run):
    return next(event["text"] for event in run.events if event.get("role") == "user")


def brooder_settings(dataset, shown):
    from brooder.diffing import Normalizer, compare
    from brooder.models import Run, Step, StepKind, Verdict

    @cache
    def converted(run, with_answer):
        calls = calls_of(run, shown)
        steps = [Step(kind=StepKind.TOOL, name=call["name"], args=call["args"]) for call in calls]
        return Run(agent="a", case_id="c", trajectory=steps, output=answer_of(run) if with_answer else None)

    def failures(normalizer, with_answer):
        runs = [[converted(run, with_answer) for run in pair] for pair in dataset.pairs]
        return [compare(*pair, normalizer=normalizer).verdict is not Verdict.PASS for pair in runs]

    reads = [call for run in dataset.runs for call in calls_of(run, "") if not FILTERS["writes only"](call)]
    ignored = {}
    for call in reads:
        ignored.setdefault(call["name"], set()).update(call["args"])
    for label, normalizer in (
        ("default", None),
        ("arguments of reads ignored", Normalizer(tool_ignore=ignored)),
    ):
        yield label, failures(normalizer, True)
        if shown:
            yield f"{label}, no answer", failures(normalizer, False)


def evalview_settings(dataset, shown):
    from evalview.core import types
    from evalview.core.diff import DiffEngine
    from evalview.core.golden import GoldenMetadata, GoldenTrace
    from evalview.evaluators.evaluator import Evaluator

    now = datetime.now()
    evaluator = Evaluator(skip_llm_judge=True)

    @cache
    def trace(run):
        steps = [
            types.StepTrace(
                step_id=str(number),
                step_name=call["name"],
                tool_name=call["name"],
                parameters=call["args"],
                output=call.get("result"),
                success="error" not in call,
                metrics=types.StepMetrics(),
            )
            for number, call in enumerate(calls_of(run, shown))
        ]
        metrics = types.ExecutionMetrics(total_cost=0, total_latency=0)
        return types.ExecutionTrace(
            session_id="s",
            start_time=now,
            end_time=now,
            steps=steps,
            final_output=answer_of(run),
            metrics=metrics,
        )

    async def status(first, second, expects_tools):
        tools = [step.tool_name for step in trace(first).steps]
        test = types.TestCase(
            name="t",
            input=types.TestInput(query=question_of(first)),
            expected=types.ExpectedBehavior(tools=tools if expects_tools else None),
            thresholds=types.Thresholds(min_score=0),
        )
        before, after = [(await evaluator.evaluate(test, trace(run))).score for run in (first, second)]
        metadata = GoldenMetadata(test_name="t", blessed_at=now, score=before)
        golden = GoldenTrace(metadata=metadata, trace=trace(first), tool_sequence=tools)
        return DiffEngine().compare(golden, trace(second), after).overall_severity.name

    async def statuses(expects_tools):
        return [await status(*pair, expects_tools) for pair in dataset.pairs]

    for expects_tools in (False, True):
        found = asyncio.run(statuses(expects_tools))
        for more in ((), ("TOOLS_CHANGED",), ("OUTPUT_CHANGED",), ("TOOLS_CHANGED", "OUTPUT_CHANGED")):
            fail_on = ("REGRESSION", *more)
            label = f"--fail-on {','.join(fail_on)}" + (", recorded tools expected" if expects_tools else "")
            yield label if more or expects_tools else "default", [name in fail_on for name in found]


def agentevals_settings(dataset, shown):
    from agentevals.trajectory.match import create_trajectory_match_evaluator

    @cache
    def messages(run):
        functions = [
            {"name": call["name"], "arguments": json.dumps(call["args"])} for call in calls_of(run, shown)
        ]
        return [
            {"role": "user", "content": question_of(run)},
            *({"role": "assistant", "content": "", "tool_calls": [{"function": each}]} for each in functions),
            {"role": "assistant", "content": answer_of(run)},
        ]

    reads = {
        call["name"] for run in dataset.runs for call in calls_of(run, "") if not FILTERS["writes only"](call)
    }
    arguments = {
        "exact": {},
        "ignored": {"tool_args_match_mode": "ignore"},
        "of reads ignored": {"tool_args_match_overrides": dict.fromkeys(reads, "ignore")},
    }
    for mode, (name, options) in product(("strict", "unordered", "subset", "superset"), arguments.items()):
        evaluate = create_trajectory_match_evaluator(trajectory_match_mode=mode, **options)
        results = [evaluate(reference_outputs=messages(a), outputs=messages(b)) for a, b in dataset.pairs]
        label = "default" if (mode, name) == ("strict", "exact") else f"{mode}, arguments {name}"
        yield label, [not result["score"] for result in results]


def best(scores):
    return max(scores.items(), key=lambda item: item[1].caught_share - item[1].flagged_share)


def main():
    logging.disable(logging.WARNING)
    peers = {"brooder": brooder_settings, "EvalView": evalview_settings, "agentevals": agentevals_settings}
    for dataset, (peer, settings) in product(datasets(sys.argv[1:]), peers.items()):
        # A set with no calls, or with no writes, has fewer ways to be filtered.
        kinds = sum(any(calls_of(run, shown) for run in dataset.runs) for shown in ("", "writes only"))
        scores = {
            (shown, label): Score.of(dataset.pairs, failures)
            for shown in list(FILTERS)[: kinds + 1]
            for label, failures in settings(dataset, shown)
        }
        rows = {
            "default": (("",), scores["", "default"]),
            "best": best({key: score for key, score in scores.items() if not key[0]}),
            "filtered": best(scores),
        }
        for row, (setting, score) in rows.items():
            print(
                f"{dataset.name:10} {peer:10} {row:8} {score}  {'; '.join(filter(None, setting))}", flush=True
            )


if __name__ == "__main__":
    main()
