"""An agent that posts the requests in requests/CASE.json, and keeps what came back in seen/CASE.json."""

import http.client
import json
import os
import time
from pathlib import Path
from urllib.parse import urlsplit


def post(request):
    url = urlsplit(os.environ[request.get("variable", "OPENAI_BASE_URL")] + request["path"])
    body = request["body"] if isinstance(request["body"], str) else json.dumps(request["body"])
    connection = http.client.HTTPConnection(url.netloc)
    target = url.path + (f"?{url.query}" if url.query else "")
    content = bytes.fromhex(body) if request.get("hex") else body.encode()
    connection.request(request.get("method", "POST"), target, content, request.get("headers", {}))
    if signal := request.get("cancel_on"):
        while not Path(signal).exists():
            time.sleep(0.01)
        return connection.close()
    response = connection.getresponse()
    seen = {
        "status": response.status,
        "headers": {name.lower(): value for name, value in response.getheaders()},
    }
    try:
        content = response.readline() if request.get("first_line_only") else response.read()
    except http.client.IncompleteRead:
        return seen | {"cut": True}
    finally:
        response.close()
        connection.close()
    return seen | {"body": content.decode("latin-1")}


if __name__ == "__main__":
    name = os.environ["TRODDEN_CASE"] + ".json"
    answers = []
    for request in json.loads(Path("requests", name).read_text()):
        if request.get("continues"):
            request["body"]["previous_response_id"] = json.loads(answers[-1]["body"])["id"]
        answers.append(post(request))
    Path("seen").mkdir(exist_ok=True)
    Path("seen", name).write_text(json.dumps(answers))
