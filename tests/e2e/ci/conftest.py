"""What the tests of reports and of the merge gate share."""

import json
from pathlib import Path

import pytest
from harness import call, output, python_env
from mock_services import GitHub, Server

UNRULY = (
    "@octocat #12 <img src=x onerror=\"document.title='changed'\"></details></pre><script>document.title='changed'"
    "</script> [link](notes.md) ]]> &amp; \x1b[2J\x00\x07\x9b\u202e\uffff\n```\n````\n# heading\n"
    "::error::forged\n  ::stop-commands::x\r::warning::forged\n ##[error]forged ##vso[task.complete] %0A"
)


class Shop:
    """A support agent whose behaviour a test sets case by case."""

    unruly = UNRULY

    def __init__(self, project):
        self.project = project

    def behave(self, case_id, amount=49, verify=True, answer=None, extra=(), run=None):
        self.project.script(
            case_id,
            call("get_order", {"order": "12345"}, result={"total": 49}),
            *[call("verify_identity", {"user": "u_77"}, result={"ok": True})] * verify,
            *extra,
            call("issue_refund", {"order": "12345", "amount": amount}, result="done"),
            {"type": "llm_call", "model": "m", "input_tokens": 900, "output_tokens": 80, "cost_usd": 0.25},
            output(answer or f"Your refund of ${amount} is on its way."),
            run=run,
        )

    def drift(self, case_id):
        self.behave(case_id, extra=[call("get_policy", {"topic": "refunds"})])

    def declare(self, case_ids, **settings):
        cases = [{"id": case_id, "input": "Refund order 12345"} for case_id in case_ids]
        self.project.configure(suite="support", cases=cases, **settings)

    def record(self, case_ids, *arguments, **settings):
        self.declare(case_ids, **settings)
        for case_id in case_ids:
            self.behave(case_id)
        self.project.trodden("record", *arguments)

    def every_verdict(self):
        """Sets up one case for each verdict that a single live run can give."""
        names = ["passes", "drifts", "regresses", "fails", "crashes"]
        self.record([*names, "gone"])
        self.declare([*names, "new"], **{"assert": {"trace": {"must_not_call": ["delete_user"]}}})
        self.behave("new")
        self.drift("drifts")
        self.behave("regresses", amount=490)
        self.behave("fails", extra=[call("delete_user", {"user": "u_77"})])
        (self.project.root / "events/crashes").unlink()

    def unruly_text_everywhere(self):
        """Sets up text that looks like markup in an id, a tool, a key, a value, an answer, an error and a log."""
        odd_id = "@team <b> `x` a,b:c%"
        self.record([odd_id, "twin", "crashes"])
        for case_id in (odd_id, "twin"):
            self.behave(case_id, amount=UNRULY, answer=UNRULY, extra=[call(UNRULY, {UNRULY: UNRULY})])
        error = json.dumps({"type": "error", "message": "::error::forged " + UNRULY})
        self.project.write("events/crashes", f"{UNRULY}\n".encode() + b"\xff\xfe\n" + f"{error}\n".encode())


@pytest.fixture
def shop(project):
    return Shop(project)


@pytest.fixture
def collector():
    server = Server()
    yield server
    server.close()


@pytest.fixture
def github(project, tmp_path):
    """Makes the project's commands run as a job of a pull request."""
    server = GitHub()
    server.summary = tmp_path / "summary.md"
    server.event = tmp_path / "event.json"
    server.event.write_text(json.dumps({"pull_request": {"number": 7}}))
    project.env |= {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": server.url,
        "GITHUB_GRAPHQL_URL": server.url + "/graphql",
        "GITHUB_TOKEN": server.token,
        "GITHUB_REPOSITORY": "acme/shop",
        "GITHUB_WORKSPACE": str(project.root),
        "GITHUB_EVENT_PATH": str(server.event),
        "GITHUB_STEP_SUMMARY": str(server.summary),
    }
    yield server
    server.close()


@pytest.fixture
def tools(monkeypatch):
    """The bin folder of the outside tools that judge trodden's output. Their modules can be imported too."""
    folder = python_env(Path(__file__).with_name("requirements.txt"))
    (packages,) = folder.parent.glob("lib/*/site-packages")
    monkeypatch.syspath_prepend(packages)
    return folder
