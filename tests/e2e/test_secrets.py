"""Secrets are planted everywhere that an agent can put text, and must turn up nowhere."""

import json
import shutil

from harness import call, event_lines, output
from mock_provider import KEY, MockProvider, Turn

BY_VARIABLE = "correct-horse-battery-staple"
BY_SHAPE = "sk-ant-api03-" + "Zq7" * 14
BY_PATTERN = "078-05-1120"
PLANTED = f"{BY_VARIABLE} and {BY_SHAPE} and {BY_PATTERN}"

AGENT = """
import json, os, sys, urllib.request

planted, mood = open(os.environ["PLANTED_FILE"]).read(), os.environ.get("MOOD", "calm")
request = json.loads(sys.stdin.readline())
body = {"model": "gpt-4o", "messages": [{"role": "system", "content": f"{mood} {planted}"}, {"role": "user", "content": "Hi"}]}
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
print("log", planted)
print("log", planted, file=sys.stderr)
urllib.request.urlopen(urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json.dumps(body).encode(), headers)).read()
for event in [
    {"type": "reasoning", "text": planted},
    {"type": "tool_call", "name": "send_email", "args": {"body": planted, planted: mood}, "result": {"echo": planted}},
    {"type": "tool_call", "name": "get_user", "args": json.dumps({"q": planted}), "error": planted},
    {"type": "output", "value": f"{mood}: {planted}"},
]:
    print(json.dumps(event))
if request["case"] == "crash" and mood != "calm":
    print('{"type": "output", "value": "' + planted)
    raise RuntimeError(planted)
"""


def test_no_command_shows_or_stores_a_secret(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "planted").write_text(PLANTED)
    (outside / "events.jsonl").write_text(
        event_lines(
            [
                {"type": "start", "suite": "logged", "input": PLANTED},
                call("send_email", {"body": PLANTED}),
                output(PLANTED),
            ]
        )
    )
    project.write("agent.py", AGENT)
    project.write(
        "trodden.yaml",
        {
            "agent": {"command": ["python3", "agent.py"]},
            "capture": ["openai"],
            "redact": [r"\b\d{3}-\d{2}-\d{4}\b"],
            "cases": [{"id": "mail", "input": "Hi"}, {"id": "crash", "input": "Hi"}],
        },
    )
    project.env |= {"SHOP_PASSWORD": BY_VARIABLE, "PLANTED_FILE": str(outside / "planted")}
    shown = []

    def trodden(*arguments, code=0, env=None):
        result = project.trodden(*arguments, code=code, env=env)
        shown.append(result.out + result.err)
        return result

    changed = {
        "MOOD": "changed",
        "GITHUB_ACTIONS": "true",
        "GITHUB_STEP_SUMMARY": str(project.root / "summary.md"),
    }
    with MockProvider(lambda asked: Turn(PLANTED, [("log_note", {"text": PLANTED})])) as provider:
        project.env |= provider.environment("openai")
        trodden("record", "--runs", "2")
        trodden("run", "--replay", "--verbose")
        trodden("run", "--replay", code=1, env=changed)
        trodden("migrate", "--from", "gpt-4o", "--to", "gpt-5", "--verbose")
        trodden("trace", "--input", PLANTED, "--", "python3", "agent.py", PLANTED)
        trodden("ci", "--report", "junit", "--report", "html", code=3, env=changed)
        for output_format in ("table", "json", "markdown", "junit", "html"):
            trodden("diff", "--verbose", "--format", output_format, code=3)
        shutil.copy(project.root / ".trodden" / "reports" / "report.json", project.root / "kept.json")
        trodden("merge", "kept.json", code=3)
        trodden("approve", "mail")
        trodden("check", outside / "events.jsonl", "--update")
        trodden("import", outside / "events.jsonl")
        runs = json.loads(trodden("log", "--json").out)["runs"]
        for run in runs:
            trodden("show", run["id"], "--steps")
            for output_format in ("json", "jsonl", "html"):
                trodden("export", run["id"], "--format", output_format)
        mail = [run["id"] for run in runs if run["case"] == "mail"]
        trodden("annotate", mail[0], "--note", PLANTED)
        trodden("diff", "--between", mail[-1], mail[0], code=1)
        trodden("rerun", mail[-1])
        trodden("promote", next(run["id"] for run in runs if run["command"] == "trace"))
        for command in ("stats", "list", "tools", "validate", "baseline list"):
            trodden(*command.split())

    stored = project.files(".")
    assert {"baselines/default/mail.json", ".trodden/runs.db", "summary.md"} <= stored.keys()
    assert "[REDACTED]" in project.read("baselines/default/mail.json")
    for secret in (BY_VARIABLE, BY_SHAPE, BY_PATTERN, KEY):
        assert [name for name, content in stored.items() if secret.encode() in content] == []
        assert [text for text in shown if secret in text] == []
