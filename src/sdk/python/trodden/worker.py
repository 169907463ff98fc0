"""``python -m trodden.worker pkg.module:function``: run one function over case after case."""

import asyncio
import dataclasses
import functools
import inspect
import json
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

from . import _context
from ._case import Case
from ._contract import AgentRequest, request_from
from ._mocks import Mocks
from ._values import describe, to_json, to_text

Agent = Callable[[AgentRequest], object]


def _serve(agent: Agent, requests: BinaryIO) -> None:
    for text in requests:
        line = json.loads(text)
        case = Case(os.environ["TRODDEN_EVENTS"], mocks=Mocks(line))
        with _context.imposed(case):
            try:
                _play(agent, request_from(line), case)
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                traceback.print_exc()
                case.fail(describe(error))
        sys.stdout.flush()
        os.write(1, b'\n{"type":"end"}\n')


def _take_stdin() -> BinaryIO:
    """The requests, out of reach of an agent or a child process that reads stdin."""
    requests = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return requests


def _play(agent: Agent, request: AgentRequest, case: Case) -> None:
    answer = None if request.turns else _ask(agent, request, case)
    history: list[dict[str, Any]] = []
    for turn in request.turns or ():
        case.emit("message", role="user", text=to_text(turn))
        answer = _ask(agent, dataclasses.replace(request, input=turn, history=list(history)), case)
        case.emit("message", role="assistant", text=to_text(answer))
        history += [{"role": "user", "content": turn}, {"role": "assistant", "content": answer}]
    if answer is not None:
        case.emit("output", value=answer)


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop for every case, since async clients keep their connections in the loop that opened them."""
    return asyncio.new_event_loop()


def _ask(agent: Agent, request: AgentRequest, case: Case) -> object:
    case.saw_model = False
    result = agent(request)
    if inspect.isawaitable(result):
        result = _event_loop().run_until_complete(result)
    case.settle()
    # By shape and not by class, so that AgentGuard's objects and plain dicts serve as an AgentResult.
    fields = to_json(result)
    if not isinstance(fields, dict) or "output" not in fields or not isinstance(fields.get("trace"), list):
        return result
    captured = case.saw_model
    usage = {} if captured else {name: value for name, value in (fields.get("usage") or {}).items() if value}
    for event in fields["trace"]:
        # Model calls that were captured as they happened are in the case already.
        if not (captured and event["type"] == "model_call"):
            _report(event, case, tokens_in_usage="total_tokens" in usage or "input_tokens" in usage)
    if usage:
        case.emit("llm_call", **usage)
    return fields["output"]


def _report(event: Mapping[str, Any], case: Case, *, tokens_in_usage: bool) -> None:
    kind, name, input, output = event["type"], event["name"], event.get("input"), event.get("output")
    result = {} if output is None else {"result": output}
    if kind == "tool_call":
        # Not marked `mocked`, since nothing saw the call. The binary holds its result against the mock's.
        case.emit(kind, name=name, args=input, **result)
    elif kind == "tool_result":
        case.emit(kind, name=name, **result)
    elif kind == "model_call":
        # With no figure at all, a budget would call the total incomplete.
        case.emit(
            "llm_call", model=name, input=input, output=output, total_tokens=0 if tokens_in_usage else None
        )
    elif kind in ("routing_decision", "handoff"):
        case.emit("handoff" if kind == "handoff" else "route", to=name)
    elif kind in ("agent_start", "agent_end", "retrieval", "error"):
        case.emit("reasoning", text=f"{kind}: {name}")
    else:
        raise ValueError(f"a TraceEvent has the unknown type {kind!r}")


def main() -> None:
    if len(sys.argv) != 2 or "TRODDEN_EVENTS" not in os.environ:
        sys.exit(
            "trodden starts this worker itself: set `agent.entrypoint: pkg.module:function` in trodden.yaml"
        )
    requests = _take_stdin()
    _serve(pkgutil.resolve_name(sys.argv[1]), requests)


if __name__ == "__main__":
    main()
