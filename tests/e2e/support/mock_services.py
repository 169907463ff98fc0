"""The services that trodden reports to, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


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
