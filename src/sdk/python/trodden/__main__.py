"""``python -m trodden``: run the binary, with this interpreter for ``agent.entrypoint``."""

import os
import sys

from ._binary import find_binary

if __name__ == "__main__":
    try:
        binary = find_binary()
        os.environ.setdefault("TRODDEN_PYTHON", sys.executable)
        os.execv(binary, [binary, *sys.argv[1:]])
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
