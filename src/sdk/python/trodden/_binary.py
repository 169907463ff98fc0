"""Finding the trodden binary."""

import os
import shutil
from contextlib import suppress
from importlib import metadata


def find_binary() -> str:
    """``TRODDEN_BIN``, else the binary that was installed with this package, else the one on PATH."""
    if named := os.environ.get("TRODDEN_BIN"):
        return os.path.abspath(named)
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("trodden") or ():
            if file.name == "trodden" and os.path.isfile(path := str(file.locate())):
                return path
    if found := shutil.which("trodden"):
        return found
    raise FileNotFoundError(
        "the trodden binary was not found: run `pip install .` in a clone, or set TRODDEN_BIN to its path"
    )
