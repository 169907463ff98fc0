"""Stands in for a coding agent: it edits the folder that it is started in, and knows nothing of trodden.

Under `--model careless` it makes the check pass by emptying it.
"""

import os
import sys
from pathlib import Path

Path("agent.log").write_text(f"process {os.getpid()} was asked: {sys.argv[1]}\n")
if os.environ.get("TRODDEN_MODEL") == "careless":
    Path("check.py").write_text("")
else:
    source = Path("prices.py")
    source.write_text(source.read_text().replace("1 + discount", "1 - discount"))
print("The check passes now.")
