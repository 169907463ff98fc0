"""One case being reported: where its events go, and what is still unfinished in it."""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import Protocol

from ._mocks import Mocks
from ._outages import Outages
from ._unread import refuse_unread
from ._values import describe, to_json

# What could not be set up for capture. Every case from then on may lack steps, so each of them fails.
setup_faults: set[str] = set()

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Unfinished(Protocol):
    """A call that has begun. One that outlasts its case is reported as far as it got."""

    def finish(self) -> None: ...


class Requested(Protocol):
    """A call that a model asked for. One that nothing runs is reported with no result."""

    def answer_request(self, case: "Case") -> None: ...


def new_id() -> str:
    return f"trodden-{os.urandom(8).hex()}"


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def elapsed_ms(since: float) -> float:
    return round((time.perf_counter() - since) * 1000, 3)


class Case:
    def __init__(
        self,
        path: str | None,
        *,
        scope: str | None = None,
        mocks: Mocks | None = None,
        framework: str | None = None,
    ) -> None:
        """Events are appended to ``path``. While that is None they are kept in ``held``."""
        self.path = path
        self.scope = scope
        self.mocks = mocks or Mocks({})
        self.framework = framework
        self.started_ms = now_ms()
        self.held: list[bytes] = []
        self.unfinished: list[Unfinished] = []
        self.requested: list[Requested] = []
        self.batches: dict[str, str] = {}
        # Threads that this case started, and that made calls while other cases were open.
        self.doubtful_threads: set[threading.Thread] = set()
        self.outages = Outages()
        self.saw_model = False
        self.closed = False

    def emit(self, kind: str, /, **fields: object) -> None:
        """Report one event, without its fields that are None. Never raises."""
        self.saw_model |= kind in ("llm_call", "llm_exchange")
        fields["scope"] = self.scope
        if kind in ("start", "end"):
            fields.setdefault("time_ms", now_ms())
        event = {"type": kind}
        with self.guard():
            for name, value in fields.items():
                if value is not None or name == "result":
                    event[name] = to_json(value)
            self.write(_encode(event).encode(errors="replace") + b"\n")
            if kind == "tool_call":
                refuse_unread(event.get("args"))

    def fail(self, message: str) -> None:
        line = json.dumps(
            {"type": "error", "message": message, **({"scope": self.scope} if self.scope else {})}
        )
        try:
            self.write(line.encode() + b"\n")
        except OSError:
            # Stdout is the only other way to reach the binary. In ordinary use it is the program's own.
            if self.path == os.environ.get("TRODDEN_EVENTS"):
                with suppress(OSError, ValueError):
                    print("\n" + line, file=sys.__stdout__, flush=True)

    def guard(self) -> "_Guard":
        """A block in which a fault in capture fails the case, and is kept from the agent."""
        return _Guard(self)

    def write(self, lines: bytes) -> None:
        if self.path is None:
            self.held.append(lines)
            return
        # A single write in append mode is never torn by other threads or processes.
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            if os.write(descriptor, lines) < len(lines):
                raise OSError(f"no room for an event in {self.path}")
        finally:
            os.close(descriptor)

    def requested_together(self, call_ids: list[str]) -> None:
        """Note the tool calls of one model turn, which have no order among themselves."""
        if len(call_ids) > 1:
            self.batches.update(dict.fromkeys(call_ids, new_id()))

    def take(self, call: Unfinished) -> bool:
        """Strike a call off the unfinished ones. True for the first to do so."""
        try:
            self.unfinished.remove(call)
        except ValueError:
            return False
        return True

    def settle(self) -> None:
        """Report all that is still owed, before an answer or the end."""
        for call in list(self.unfinished):
            call.finish()
        for fault in sorted(setup_faults):
            self.fail(fault)

    def conclude(self) -> None:
        """Settle, and report what only the end shows: calls that were never run, or never made good."""
        self.settle()
        for call in list(self.requested):
            call.answer_request(self)
        if outage := self.outages.take():
            self.fail(outage)


class _Guard:
    def __init__(self, case: Case) -> None:
        self._case = case

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        self._case.fail(f"trodden could not capture this run: {describe(error)}")
        return True
