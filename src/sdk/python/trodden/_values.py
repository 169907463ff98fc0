"""Python values as JSON that is the same on every run."""

import base64
import dataclasses
import datetime
import enum
import functools
import inspect
import json
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
# Most values are of these very types, and need no closer look.
_PLAIN = frozenset({str, int, bool, type(None)})


def to_json(value: object) -> Any:
    """A copy of the value made of JSON's types alone. Iterators are named, never consumed."""
    return value if type(value) in _PLAIN else _convert(value, set())


def to_text(value: object) -> str:
    """Text as it is, anything else as its JSON."""
    plain = to_json(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False, sort_keys=True)


def describe(error: object) -> str:
    """An exception as ``Type: message``."""
    if not isinstance(error, BaseException):
        return to_text(error)
    return _ADDRESS.sub("", f"{type(error).__name__}: {error}").removesuffix(": ")


def signature_of(function: Callable[..., object]) -> Callable[[], inspect.Signature]:
    """Read on first use, so that outside trodden a decorator never inspects its function."""
    return functools.cache(lambda: inspect.signature(function))


def named_arguments(
    signature: inspect.Signature,
    args: Sequence[object],
    kwargs: Mapping[str, object],
    omit: Collection[str],
) -> dict[str, object]:
    """The arguments of a call by name, however they were passed, without defaults or the receiver."""
    try:
        bound = signature.bind(*args, **kwargs).arguments
    except TypeError:
        # A model can ask for a call that does not fit. It is reported, and then fails as it would have.
        passed = {**dict(zip(signature.parameters, args, strict=False)), **kwargs}
        return {name: value for name, value in passed.items() if name not in (*omit, "self", "cls")}
    named: dict[str, object] = {}
    for position, (name, value) in enumerate(bound.items()):
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named.update(value)
        elif position > 0 or name not in ("self", "cls"):
            named[name] = value
    return {name: value for name, value in named.items() if name not in omit}


def _convert(value: object, ancestors: set[int]) -> Any:
    if type(value) in _PLAIN:
        return value
    if type(value) is dict and _PLAIN.issuperset(map(type, value.values())) and _has_text_keys(value):
        return value.copy()
    if isinstance(value, enum.Enum):
        return _convert(value.value, ancestors)
    if isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    if id(value) in ancestors:
        return "<cycle>"
    ancestors.add(id(value))
    try:
        return _convert_compound(value, ancestors)
    finally:
        ancestors.remove(id(value))


def _has_text_keys(value: dict[object, object]) -> bool:
    return {str}.issuperset(map(type, value))


def _convert_compound(value: object, ancestors: set[int]) -> Any:
    if isinstance(value, Mapping):
        return {to_text(key): _convert(item, ancestors) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted((_convert(item, ancestors) for item in value), key=to_text)
    if isinstance(value, Sequence):
        return [_convert(item, ancestors) for item in value]
    return _convert(_contents(value), ancestors)


def _contents(value: Any) -> object:
    kind: Any = type(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, BaseException):
        return describe(value)
    if hasattr(kind, "model_dump"):
        return value.model_dump()
    if hasattr(kind, "tolist"):
        return value.tolist()
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if kind.__repr__ is object.__repr__ and kind.__str__ is object.__str__:
        names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
        if public := {name: getattr(value, name, None) for name in names if not name.startswith("_")}:
            return public
    return _ADDRESS.sub("", str(value))
