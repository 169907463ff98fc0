"""The ``trodden`` fixture: snapshot-test an agent inside pytest."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from . import _context
from ._binary import find_binary
from ._case import Case, new_id, now_ms

_BATCH = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("trodden").addoption(
        "--trodden-update", action="store_true", help="write the baselines of the selected tests' snapshots"
    )


def pytest_configure(config: pytest.Config) -> None:
    # xdist's workers share one id, so that `trodden diff` and `approve` see the tests of them all.
    config.stash[_BATCH] = getattr(config, "workerinput", {}).get("testrunuid") or new_id()
    config.addinivalue_line(
        "markers", "trodden(suite, case, inputs, tags): name this test's trodden snapshot"
    )


class Snapshots:
    """What the agent does during a test, to be compared with a baseline."""

    def __init__(self, test: pytest.Item, case: Case) -> None:
        self._test = test
        self._case = case
        self._taken = 0

    def snapshot(self, answer: object, *, inputs: object = None, case: str | None = None) -> None:
        """Judge the answer, and the steps since the test began or since its last snapshot."""
        __tracebackhide__ = True
        if _context.disabled():
            pytest.skip("TRODDEN_DISABLED is set")
        self._taken += 1
        self._case.conclude()
        steps, self._case.held = self._case.held, []
        with tempfile.TemporaryDirectory(prefix="trodden-") as folder:
            events = Case(os.path.join(folder, "events.jsonl"))
            events.emit("start", **self._start(inputs, case), time_ms=self._case.started_ms)
            events.write(b"".join(steps))
            if answer is not None:
                events.emit("output", value=answer)
            events.emit("end")
            judged = self._check(str(events.path))
        self._case.started_ms = now_ms()
        if judged.returncode != 0:
            hint = f"\nTo record this run as the baseline: pytest --trodden-update {self._test.nodeid!r}"
            pytest.fail(
                judged.stdout + judged.stderr + (hint if judged.returncode == 1 else ""), pytrace=False
            )

    def _start(self, inputs: object, case: str | None) -> dict[str, object]:
        marked: dict[str, Any] = {}
        for marker in reversed(list(self._test.iter_markers("trodden"))):
            marked |= dict(zip(["suite"], marker.args, strict=False)) | dict(marker.kwargs)
        if unknown := marked.keys() - {"suite", "agent", "case", "inputs", "tags"}:
            raise TypeError(f"the trodden marker takes suite, case, inputs and tags, not {min(unknown)}")
        module, _, test = self._test.nodeid.partition("::")
        test, _, _ = test.partition("[")
        callspec = getattr(self._test, "callspec", None)
        default_id = marked.get("case", test.replace("::", ".")) + (f"[{callspec.id}]" if callspec else "")
        return {
            "suite": marked.get("suite")
            or marked.get("agent")
            or module.removesuffix(".py").replace("/", "."),
            "case": case or default_id + (f".{self._taken}" if self._taken > 1 else ""),
            "input": marked.get("inputs") if inputs is None else inputs,
            "tags": marked.get("tags"),
        }

    def _check(self, events: str) -> subprocess.CompletedProcess[str]:
        config = self._test.config
        projects = (folder for folder in self._test.path.parents if Path(folder, "trodden.yaml").is_file())
        update = ["--update"] if config.getoption("trodden_update") else []
        return subprocess.run(
            [find_binary(), "check", events, "--batch", config.stash[_BATCH], *update],
            cwd=next(projects, config.rootpath),
            capture_output=True,
            encoding="utf-8",
            check=False,
        )


@pytest.fixture
def trodden(request: pytest.FixtureRequest) -> Iterator[Snapshots]:
    """Captures the test's tool and model calls. ``trodden.snapshot(answer)`` compares them with the baseline."""
    case = Case(None)
    with _context.imposed(case):
        yield Snapshots(request.node, case)
