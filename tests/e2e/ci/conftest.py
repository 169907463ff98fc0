"""What the tests of reports and of the merge gate share."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from harness import call, output, python_env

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


class Server:
    """Serves `answer` on loopback, and keeps each request."""

    def __init__(self):
        self.requests = []
        server = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                server.requests.append(self)
                status, content, headers = server.answer(self)
                body = json.dumps(content).encode()
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = do_PATCH = handle_any

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        self.status = 200
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, request):
        return self.status, {}, {}

    def close(self):
        self.http.shutdown()
        self.http.server_close()


class GitHub(Server):
    """The issue comments of pull request 7 in acme/shop, as GitHub's REST API documents them."""

    token = "token-of-the-job"

    def __init__(self):
        super().__init__()
        self.comments = []
        self.login = "github-actions[bot]"
        self.read_only = False

    def add(self, login, body):
        self.comments.append(
            {"id": 5_000_000_000 + len(self.comments), "user": {"login": login}, "body": body}
        )
        return self.comments[-1]

    def answer(self, request):
        url = urlsplit(request.path)
        forbidden = 403, {"message": "Resource not accessible by integration"}, {}
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return 401, {"message": "Bad credentials"}, {}
        if not request.headers["User-Agent"]:
            return forbidden
        if url.path == "/user":
            return forbidden if self.login.endswith("[bot]") else (200, {"login": self.login}, {})
        if url.path == "/graphql":
            return 200, {"data": {"viewer": {"login": self.login}}}, {}
        if (request.command, url.path) == ("GET", "/repos/acme/shop/issues/7/comments"):
            return self.page(url)
        if self.read_only:
            return forbidden
        body = json.loads(request.body)["body"]
        if len(body) > 65536:
            return 422, {"message": "Validation Failed"}, {}
        if (request.command, url.path) == ("POST", "/repos/acme/shop/issues/7/comments"):
            return 201, self.add(self.login, body), {}
        for comment in self.comments:
            if (request.command, url.path) == ("PATCH", f"/repos/acme/shop/issues/comments/{comment['id']}"):
                comment["body"] = body
                return 200, comment, {}
        return 404, {"message": "Not Found"}, {}

    def page(self, url):
        query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
        size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
        link = {"Link": f'<{self.url}{url.path}?per_page={size}&page={page + 1}>; rel="next"'}
        return (
            200,
            self.comments[(page - 1) * size :][:size],
            link if page * size < len(self.comments) else {},
        )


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
