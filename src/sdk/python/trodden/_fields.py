"""What an ordinary object holds, read without running its code: a property may query, or consume."""

import functools
import inspect
from typing import Any, cast


def stored_fields(value: object) -> dict[str, object]:
    slots, _ = _layout(cast(Any, type(value)))
    stored = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return stored | {str(name): item for name, item in getattr(value, "__dict__", {}).items()}


def shown_fields(value: object, stored: dict[str, object]) -> dict[str, object]:
    """The public fields, and the private ones that a public property reads."""
    _, read = _layout(cast(Any, type(value)))
    shown = {name: item for name, item in stored.items() if not name.startswith("_") or name in read}
    # Properties that go through methods do not tell which fields they show.
    return stored if read and not shown else shown


@functools.lru_cache(maxsize=512)
def _layout(kind: Any) -> tuple[tuple[str, ...], frozenset[str]]:
    """A class's slots, and the names that its public properties use."""
    members = [member for base in kind.__mro__ for member in vars(base).items()]
    slots = (name for name, member in members if type(member).__name__ == "member_descriptor")
    getters = (member.fget for name, member in members if isinstance(member, property) and name[0] != "_")
    codes = (getattr(inspect.unwrap(getter), "__code__", None) for getter in getters if getter)
    return (
        tuple(name for name in slots if not name.startswith("__")),
        frozenset(name for code in codes if code for name in code.co_names),
    )
