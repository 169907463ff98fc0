"""The content of values whose fields and text do not show it, read so that the tool still gets all of it."""

import functools
import io
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

NOT_KNOWN = object()
# As base64, a longer file would soon pass the limit on an event.
_LONGEST_FILE = 8 * 2**20
_LARGEST_TABLE = 2**20


def _file(file: Any) -> object:
    # These are raised for a file that is closed, a pipe, and text in another encoding.
    with suppress(OSError, ValueError):
        buffer = getattr(file, "buffer", file)
        # Any other source may say that it can seek, and then consume a pipe or go to the network.
        if type(getattr(buffer, "raw", buffer)) not in (io.FileIO, io.BytesIO) or not file.readable():
            return NOT_KNOWN
        if isinstance(file, io.TextIOWrapper):
            # Once iterated, it no longer tells its position. Its buffer does.
            data = _file(buffer)
            if not isinstance(data, bytes):
                return NOT_KNOWN
            return io.TextIOWrapper(io.BytesIO(data), file.encoding, file.errors).read()
        position = file.tell()
        file.seek(0)
        try:
            content = file.read(_LONGEST_FILE + 1)
        finally:
            file.seek(position)
        if len(content) <= _LONGEST_FILE:
            return content
    return NOT_KNOWN


def _digest(content: bytes) -> str:
    # Slow to import, and seldom needed.
    import hashlib

    return hashlib.sha256(content).hexdigest()


def _image(image: Any) -> object:
    shape = {"mode": image.mode, "size": image.size}
    # These are raised where its file was closed before its pixels were loaded.
    with suppress(AssertionError, AttributeError, OSError, ValueError):
        return shape | {"sha256": _digest(image.tobytes() + bytes(image.getpalette() or ()))}
    return shape


def _table(table: Any) -> object:
    if table.memory_usage(deep=True).sum() <= _LARGEST_TABLE:
        return table.to_dict("split")
    return {"columns": list(table.columns), "rows": len(table), "sha256": _digest(table.to_csv().encode())}


def _mail(message: Any) -> object:
    """Not its text, which would give a multipart message a random boundary."""
    headers = {name: ", ".join(map(str, message.get_all(name))) for name in message}
    return {"headers": headers, "body": message.get_payload()}


def _xml(module: str) -> Callable[[Any], object]:
    return lambda element: sys.modules[module].tostring(element, encoding="unicode")


# By package and class name, so that none of them need be imported.
_READERS: dict[str, Callable[[Any], object]] = {
    "_io.BytesIO": lambda file: NOT_KNOWN if file.closed else file.getvalue(),
    "_io.StringIO": lambda file: NOT_KNOWN if file.closed else file.getvalue(),
    "tempfile._TemporaryFileWrapper": lambda wrapper: wrapper.file,
    "tempfile.SpooledTemporaryFile": lambda spool: spool._file,
    "xml.Element": _xml("xml.etree.ElementTree"),
    "xml.ElementTree": lambda tree: tree.getroot(),
    "lxml._Element": _xml("lxml.etree"),
    "lxml._ElementTree": _xml("lxml.etree"),
    "email.Message": _mail,
    "pandas.DataFrame": _table,
    "PIL.Image": _image,
}


@functools.lru_cache(maxsize=512)
def reader_of(kind: Any) -> Callable[[Any], object] | None:
    """What gives the content of a value of this class, or NOT_KNOWN."""
    # Before the table, since minidom's Element has the same name as ElementTree's.
    if hasattr(kind, "toxml"):
        return lambda node: node.toxml()
    for base in kind.__mro__:
        if reader := _READERS.get(f"{str(base.__module__).partition('.')[0]}.{base.__name__}"):
            return reader
    return _file if kind.__module__ == "_io" and hasattr(kind, "seek") else None
