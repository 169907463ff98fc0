"""Arguments that cannot be read, and so could change unseen. The Node package has the same rule."""

import functools
import inspect
import io
import re
import sys
from collections.abc import AsyncIterable, Iterator
from typing import Any, cast

_HANDLE_NAME = re.compile(
    r"(callbacks?|client|conn|connection|context|contextwrapper|ctx|cursor|database|db|deps|engine|logger"
    r"|pool|runtime|self|service|session|socket)$",
    re.IGNORECASE,
)
_HANDLE_METHODS = ("__call__", "connect", "execute", "query", "request", "send")


class Unread(str):
    """The text that stands for a value that shows none of its content."""


class UnreadStream(Unread):
    """The same, for content that only consuming or waiting would give."""


def is_stream(value: object) -> bool:
    is_future = hasattr(type(value), "add_done_callback")
    return is_future or inspect.iscoroutine(value) or isinstance(value, Iterator | AsyncIterable)


def is_handle(value: object) -> bool:
    """Whether a tool works through the value, as it does through a client, and not on it."""
    if isinstance(value, io.IOBase):
        return value.closed or value is sys.stdout or value is sys.stderr or not value.readable()
    # Their `send` only resumes them.
    is_resumed = inspect.isgenerator(value) or inspect.iscoroutine(value)
    return not is_resumed and _is_handle_class(cast(Any, type(value)))


@functools.lru_cache(maxsize=512)
def _is_handle_class(kind: Any) -> bool:
    return any(
        _HANDLE_NAME.search(base.__name__) or any(callable(vars(base).get(name)) for name in _HANDLE_METHODS)
        for base in kind.__mro__
    )


def refuse_unread(args: object, path: str = "$") -> None:
    """Raise if a part of a call's arguments, as ``to_json`` gave them, was not read."""
    if isinstance(args, Unread):
        raise ValueError(
            f"the tool argument {path} ({args}) cannot be read, so a change to it would go unseen: "
            "pass its content, or leave it out with @trodden.tool(omit=[...])"
        )
    if isinstance(args, list):
        for index, item in enumerate(args):
            refuse_unread(item, f"{path}[{index}]")
    elif isinstance(args, dict):
        for name, item in args.items():
            if not isinstance(item, (Unread, list, dict)):
                continue
            if isinstance(item, UnreadStream) or not _HANDLE_NAME.search(name):
                refuse_unread(item, f"{path}.{name}")
