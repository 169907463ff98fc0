"""LangGraph's threads, on which one run pauses and another resumes."""

import re
import threading
from collections import OrderedDict

from .._case import Case
from .._values import to_json
from ._shared import resumed_input

_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")
_THREADS_KEPT = 10_000

# By thread, its last run's input and batches. Not in the handler, since each run may have a new one.
_last_runs: OrderedDict[str, tuple[object, dict[str, str]]] = OrderedDict()
_lock = threading.Lock()


def is_command(inputs: object) -> bool:
    return type(inputs).__name__ == "Command" and hasattr(inputs, "resume")


def reply_of(command: object) -> object:
    """What a Command gives a paused graph, without the ids of its interrupts, which differ on every run."""
    reply = getattr(command, "resume", None)
    if isinstance(reply, dict) and reply and all(_INTERRUPT_ID.fullmatch(str(key)) for key in reply):
        reply = list(reply.values())
    more = {name: value for name in ("update", "goto") if (value := getattr(command, name, None))}
    return {"resume": reply, **more} if more else reply


def input_resuming(thread: str, reply: object) -> object:
    """A thread that began in another process is known only by its id."""
    paused, _ = _last_runs.get(thread) or ({"thread_id": thread}, None)
    return resumed_input(paused, reply)


def note_run(thread: str, input: object, case: Case, *, resumes: bool) -> None:
    with _lock:
        if (last := _last_runs.pop(thread, None)) and resumes:
            case.batches.update(last[1])
        _last_runs[thread] = (to_json(input), case.batches)
        if len(_last_runs) > _THREADS_KEPT:
            _last_runs.popitem(last=False)
