import json

from harness import ROOT

AGENT = """
import datetime, json, time, uuid, trodden

@trodden.tool()
def open_ticket(order, request_id, sent_at):
    open("ran", "a").write("x")
    return {"at": datetime.datetime.now().astimezone().isoformat(), "epoch": time.time()}

@trodden.tool()
def remind(opened):
    open("ran", "a").write("x")

def run(request):
    ticket = open_ticket(request.input, str(uuid.uuid4()), time.time())
    remind(ticket["at"])
    open("seen", "w").write(json.dumps(ticket))
    return "Done."
"""


def test_times_and_freed_arguments_do_not_stand_in_the_way(project):
    project.env["PYTHONPATH"] = str(ROOT / "src" / "sdk" / "python")
    project.write("agent.py", AGENT)
    settings = {"agent": {"entrypoint": "agent:run"}, "tools": {"open_ticket": {"ignore": ["request_id"]}}}
    project.configure(**settings, cases=[{"id": "a", "input": "12345"}])
    project.trodden("record")
    recorded = json.loads(project.read("seen"))

    project.configure(**settings, cases=[{"id": "a", "input": "12345", "mock_mode": "recorded"}])
    project.trodden("run", "--strict")
    assert json.loads(project.read("seen")) == recorded
    assert project.read("ran") == "xx"
