"""One model call, from its request to the last piece of its response."""

import inspect
import threading
import time
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .. import _context
from .._case import Case, elapsed_ms
from .._values import describe, to_json

# Turns the pieces of a response into its JSON.
Decoder = Callable[[list[Any]], object]


class Exchange:
    def __init__(self, case: Case, provider: str, request: object, model: str | None) -> None:
        self.pieces: list[Any] = []
        self.decode: Decoder = list
        self.error: object = None
        self.may_be_retried = False
        self._case = case
        self._fields = {"provider": provider, "request": to_json(request), "model": model}
        self._started = time.perf_counter()
        # A client's retry takes the place of the attempt that failed.
        for earlier in list(case.unfinished):
            if (
                isinstance(earlier, Exchange)
                and earlier.error is not None
                and earlier._fields == self._fields
            ):
                case.take(earlier)
        case.unfinished.append(self)

    @classmethod
    def begin(cls, provider: str, request: Callable[[], object], model: str | None) -> "Exchange | None":
        # On the main thread, a model call outside every case is the script's own business, such as grading.
        if case := _context.current(guess=threading.current_thread() is not threading.main_thread()):
            with case.guard():
                return cls(case, provider, request(), model)
        return None

    def finish(self) -> None:
        if not self._case.take(self):
            return
        with self._case.guard():
            failed = self.error is not None
            if not failed:
                self._case.outages.succeeded(self._fields)
            outcome = {"error": describe(self.error)} if failed else {"response": self.decode(self.pieces)}
            self._case.emit("llm_exchange", **self._fields, **outcome, latency_ms=elapsed_ms(self._started))

    def fail(self, error: object, status: int | None = None) -> None:
        """End in an error. One that a retry may mend is reported with the case's end, if none has."""
        self.error = error
        if self in self._case.unfinished:
            with self._case.guard():
                self._case.outages.failed(self._fields, error, status)
        if not self.may_be_retried:
            self.finish()

    @contextmanager
    def failing(self) -> Iterator[None]:
        """End the exchange if the block raises. A reader that stops early is no failure."""
        try:
            yield
        except GeneratorExit:
            self.finish()
            raise
        except BaseException as error:
            self.fail(error)
            raise

    def stream(self, pieces: Any) -> Iterator[Any]:
        with self.failing():
            for piece in pieces:
                self.pieces.append(piece)
                yield piece
        self.finish()

    async def stream_async(self, pieces: Any) -> AsyncIterator[Any]:
        with self.failing():
            async for piece in pieces:
                self.pieces.append(piece)
                yield piece
        self.finish()

    def call(self, call: Callable[[], Any], streamed: bool, decode_piece: Callable[[Any], object]) -> Any:
        """Make a call that gives one response, or a sync or async stream of them."""
        self.decode = lambda pieces: list(map(decode_piece, pieces)) if streamed else decode_piece(pieces[0])

        def receive(response: Any) -> Any:
            if streamed:
                return (self.stream_async if isinstance(response, AsyncIterable) else self.stream)(response)
            self.pieces.append(response)
            self.finish()
            return response

        return self.around(call, receive)

    def around(self, call: Callable[[], Any], receive: Callable[[Any], Any]) -> Any:
        """Make a sync or async call, and hand its result to ``receive``."""
        with self.failing():
            result = call()
        return self._awaited(result, receive) if inspect.isawaitable(result) else receive(result)

    async def _awaited(self, pending: Awaitable[Any], receive: Callable[[Any], Any]) -> Any:
        with self.failing():
            result = await pending
        return receive(result)


def first_watch(target: Any) -> bool:
    """Mark an object as watched, so that instrumenting it twice reports each call once."""
    watched = "_trodden_watched" in vars(target)
    target._trodden_watched = True
    return not watched
