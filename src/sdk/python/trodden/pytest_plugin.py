"""The ``trodden`` fixture: snapshot-test an agent inside pytest."""

import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from . import _context
from ._binary import find_binary
from ._case import Case, new_id, now_ms

_SCOPES = ("session", "package", "module", "class")
_BATCH = pytest.StashKey[str]()
_SNAPSHOTS = pytest.StashKey["Snapshots"]()
# What each fixture that outlasts a test did when it was set up. Absent where no test takes snapshots.
_SHARED = pytest.StashKey[dict[Any, Case]]()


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


def pytest_collection_finish(session: pytest.Session) -> None:
    if not _context.disabled() and any(
        "trodden" in getattr(test, "fixturenames", ()) for test in session.items
    ):
        session.config.stash[_SHARED] = {}


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any, request: pytest.FixtureRequest) -> Iterator[None]:
    """Keep a shared fixture's steps apart, so that every test that uses it gets them, whichever runs first."""
    shared = request.config.stash.get(_SHARED, None)
    if shared is None or fixturedef.scope == "function":
        yield
        return
    shared[fixturedef] = case = Case(None)
    with _context.imposed(case):
        yield


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Reached only once the test itself has passed."""
    if not (snapshots := item.stash.get(_SNAPSHOTS, None)):
        return
    snapshots._test_passed = True
    if left := snapshots._unjudged():
        pytest.fail(
            f"no snapshot covers the last steps of this test: {left}\n"
            "Call trodden.snapshot() after them, or make them before the last snapshot.",
            pytrace=False,
        )


class Snapshots:
    """What the agent does during a test, to be compared with a baseline."""

    def __init__(self, request: pytest.FixtureRequest, case: Case) -> None:
        self._request = request
        self._test: pytest.Item = request.node
        self._shared_seen: set[Case] = set()
        self._case = case
        self._taken = 0
        self._test_passed = False

    def snapshot(self, answer: object, *, inputs: object = None, case: str | None = None) -> None:
        """Judge the answer, and the steps since the test began or since its last snapshot."""
        __tracebackhide__ = True
        if _context.disabled():
            pytest.skip("TRODDEN_DISABLED is set")
        self._taken += 1
        steps = self._take_steps()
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

    def _take_steps(self) -> list[bytes]:
        self._case.conclude()
        own, self._case.held = self._case.held, []
        shared = [case for case in self._shared_cases() if case.held and case not in self._shared_seen]
        self._shared_seen.update(shared)
        self._case.started_ms = min(case.started_ms for case in [self._case, *shared])
        return [*(line for case in shared for line in case.held), *own]

    def _shared_cases(self) -> list[Case]:
        """Those of the shared fixtures that this test uses, in an order that no other test affects."""
        names = self._request.fixturenames
        shared = self._test.config.stash.get(_SHARED, {})
        used = [f for f in shared if f.argname in names and self._sees(f.baseid)]
        used.sort(key=lambda f: (_SCOPES.index(f.scope), f.argname, f.baseid))
        return [shared[fixture] for fixture in used if fixture.cached_result is not None]

    def _sees(self, defined_in: str) -> bool:
        """Whether a fixture is this test's, and not a namesake from another folder, module or class."""
        nodes = {"", ".", *(node.nodeid for node in self._test.listchain())}
        return defined_in in nodes or self._test.nodeid.startswith(f"{defined_in}/")

    def _unjudged(self) -> str:
        """Take the steps since the last snapshot, and name them."""
        events = [json.loads(line) for line in self._take_steps()]
        names = (event.get("name", event["type"]) for event in events if event["type"] != "tool_result")
        return ", ".join(dict.fromkeys(names))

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
    snapshots = Snapshots(request, case)
    if _context.disabled():
        yield snapshots
        return
    request.node.stash[_SNAPSHOTS] = snapshots
    with _context.imposed(case):
        yield snapshots
    if snapshots._test_passed and (left := snapshots._unjudged()):
        warnings.warn(pytest.PytestWarning(f"no snapshot covers these steps: {left}"), stacklevel=1)


@pytest.fixture(autouse=True)
def _trodden_first(request: pytest.FixtureRequest) -> None:
    """Begin capture before the test's other fixtures, any of which may run the agent."""
    if "trodden" in request.fixturenames:
        request.getfixturevalue("trodden")
