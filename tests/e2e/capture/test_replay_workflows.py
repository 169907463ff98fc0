"""Capture and replay as they meet the other commands: migrate, approve, --runs and the hook."""

import itertools
import json
import sys

import pytest
from captured import Captured, in_turn
from harness import call, output
from mock_provider import MockProvider, Turn

AGENT = """
import json, os, sys, urllib.request

def ask(messages):
    body = json.dumps({"model": os.environ.get("MODEL", "gpt-4o"), "messages": messages}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as response:
        return json.load(response)["choices"][0]["message"]

def answer(question):
    if question == "hi":
        return "Hello."
    messages = [{"role": "user", "content": question + os.environ.get("MORE_" + question, "")}]
    reply = ask(messages)
    for asked in reply.get("tool_calls") or []:
        result = {"sent": json.loads(asked["function"]["arguments"]), "note": os.environ.get("NOTE")}
        messages += [reply, {"role": "tool", "tool_call_id": asked["id"], "content": json.dumps(result)}]
        reply = ask(messages)
    return reply["content"] + os.environ.get("SIGNATURE", "")

if request := sys.stdin.readline():
    print(answer(json.loads(request)["input"]))
else:
    for name in "ab":
        print(json.dumps({"type": "start", "case": name}), flush=True)
        print(json.dumps({"type": "output", "value": answer(name)}), flush=True)
"""


@pytest.fixture
def provider():
    with MockProvider() as provider:
        yield provider


@pytest.fixture
def configure(project, provider):
    captured = Captured(project, provider)
    project.write("agent.py", AGENT)

    def configure(*providers, **settings):
        captured.configure(*providers, agent={"command": [sys.executable, "-S", "agent.py"]}, **settings)

    configure()
    return configure


def calling(name, arguments):
    return lambda asked: Turn("Done.") if asked.results else Turn(calls=[(name, arguments())])


@pytest.mark.parametrize("used", ["gpt-4o-mini", "gpt-4o-2024-08-06"])
def test_migrate_refuses_a_model_that_only_begins_like_the_one_in_use(project, configure, used):
    result = project.trodden("migrate", "--from", "gpt-4o", "--to", "gpt-5", code=2, env={"MODEL": used})
    assert f"The agent used {used}" in result.err


def test_migrate_refuses_an_agent_that_keeps_its_model(project):
    project.configure(cases=[{"id": "a", "input": "go"}])
    project.script("a", {"type": "llm_call", "model": "gpt-4o-2024-08-06"}, call("save"), output("Done."))
    assert "TRODDEN_MODEL" in project.trodden("migrate", "--from", "gpt-4o", "--to", "gpt-5", code=2).err
    project.trodden("migrate", "--from", "gpt-4o", "--to", "gpt-4o-2024-08-06")


@pytest.mark.parametrize("commands", [[["record", "--update"]], [["run"], ["approve"]]])
def test_a_change_behind_a_reworded_argument_refreshes_the_recording(project, provider, configure, commands):
    configure(tools={"send": {"ignore": ["body"]}})
    drafts = itertools.count()
    provider.model = calling("send", lambda: {"body": f'Dear "customer",\nthis is draft {next(drafts)}.'})
    project.trodden("record")
    before = project.files()
    for command in commands:
        project.trodden(*command)
    assert project.files() == before
    for command in commands:
        project.trodden(*command, env={"NOTE": "queued"})
    project.trodden("run", "--replay", env={"NOTE": "queued"})


LOOP = """
import json, os, urllib.request, uuid

def ask(messages):
    body = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as response:
        return json.load(response)["choices"][0]["message"]

messages = [{"role": "user", "content": "go"}]
while calls := (reply := ask(messages)).get("tool_calls"):
    messages.append(reply)
    for asked in calls:
        result = {"of": asked["function"], "trace": str(uuid.uuid4()), "note": os.environ.get("NOTE")}
        messages.append({"role": "tool", "tool_call_id": asked["id"], "content": json.dumps(result)})
check = {"role": "system", "content": os.environ.get("CHECK", "Is this polite?")}
ask([check, {"role": "user", "content": reply["content"]}])
print("Done.")
"""
ORDER, OTHER_ORDER, USER = ("get_order", {"order": 1}), ("get_order", {"order": 2}), ("get_user", {"user": 1})


@pytest.mark.parametrize("change", [{"NOTE": "queued"}, {"CHECK": "Is this safe?"}])
@pytest.mark.parametrize(
    ("commands", "recorded", "live"),
    [
        ([["run"], ["approve"]], [ORDER, USER], [USER, ORDER]),
        ([["record", "--update"]], [ORDER, USER], [USER, ORDER]),
        ([["record", "--update"]], [ORDER, OTHER_ORDER], [OTHER_ORDER, ORDER]),
    ],
)
def test_a_change_behind_reordered_calls_refreshes_the_recording(
    project, provider, configure, commands, recorded, live, change
):
    project.write("agent.py", LOOP)
    provider.model = in_turn(Turn(calls=recorded), Turn("It is on its way."), Turn("Yes."))
    project.trodden("record")
    before = project.files()
    provider.model = in_turn(Turn(calls=live), Turn("It is on its way."), Turn("Yes."))
    for command in commands:
        project.trodden(*command)
    assert project.files() == before
    for command in commands:
        project.trodden(*command, env=change)
    project.trodden("run", "--replay", env=change)


def test_a_pass_that_outgrew_its_recording_says_to_approve(project, configure):
    project.trodden("record")
    assert "approve" not in project.trodden("run").out
    assert "trodden approve" in project.trodden("run", "--replay-or-live", env={"MODEL": "gpt-5"}).out


@pytest.mark.parametrize(("flags", "env"), [([], {"SIGNATURE": " Bye."}), (["--usage"], {})])
def test_approving_a_replay_keeps_the_latency_of_the_live_run(project, configure, flags, env):
    project.trodden("record")
    baseline = json.loads(project.read("baselines/default/a.json"))
    baseline["variants"][0]["usage"]["latency_ms"] = 987654
    project.write("baselines/default/a.json", baseline)
    project.trodden("run", "--replay", env=env)
    assert "1 approved" in project.trodden("approve", *flags).out
    assert (
        json.loads(project.read("baselines/default/a.json"))["variants"][0]["usage"]["latency_ms"] == 987654
    )


def test_spans_alone_are_not_replayed_by_calling_the_model(project, provider, configure):
    configure(capture=["otel"])
    assert "only spans" in project.trodden("run", "--replay", code=2).err
    assert not provider.requests


def test_a_new_case_runs_as_often_as_asked(project, provider, configure):
    assert project.trodden("run", "--replay-or-live", "--runs", "2", "--json", code=1).case("a")["runs"] == 2
    assert len(provider.requests) == 2


def test_a_script_pays_only_for_the_cases_that_went_live(project, provider, configure):
    configure(cases=[])
    project.trodden("record")
    provider.requests.clear()
    project.trodden("run", "--replay-or-live", "--runs", "3", env={"MORE_b": "!"})
    assert [asked.body["messages"][0]["content"] for asked in provider.requests] == ["b!"] * 3


def test_the_hook_passes_a_case_that_needs_no_model(project, provider, configure):
    configure(cases=[{"id": "a", "input": "go"}, {"id": "greeting", "input": "hi"}])
    project.trodden("record")
    project.git("init")
    project.git("add", ".")
    assert "2 passed" in project.trodden("hook", "run").out
    assert len(provider.requests) == 1


def test_arguments_with_a_redacted_number_can_be_replayed(project, provider, configure):
    configure(redact=[r"\b\d{9}\b"])
    provider.model = calling("get_user", lambda: {"ssn": 123456789, "note": 'is "123456789"'})
    project.trodden("record")
    assert not any(b"123456789" in content for content in project.files().values())
    project.trodden("run", "--replay")


def test_a_report_with_a_damaged_recording_is_refused(project, configure):
    project.trodden("record")
    before = project.files()
    report = project.trodden("run", "--json", env={"SIGNATURE": " Bye."}).json
    report["cases"][0]["recording"]["calls"][0]["api"] = "unknown"
    project.write("report.json", report)
    assert "damaged" in project.trodden("approve", "--from", "report.json", code=2).err
    assert project.files() == before


@pytest.mark.parametrize("flags", [[], ["--replay"]])
@pytest.mark.parametrize(("sound", "damaged"), [("openai-chat", "unknown"), ("{", "<<<<<<< HEAD\n{")])
def test_a_damaged_recording_exits_as_an_unreadable_baseline(project, configure, flags, sound, damaged):
    project.trodden("record")
    name = "baselines/default/a.recording.json"
    project.write(name, project.read(name).replace(sound, damaged, 1).encode())
    project.trodden("run", *flags, code=2)


def test_merge_keeps_what_each_shard_saved(project, configure):
    configure(cases=[{"id": name, "input": name} for name in "ab"])
    project.trodden("record")
    for index in "12":
        project.trodden(
            "ci", "--replay", "--shard", f"{index}/2", "--json", "--output", f"shards/{index}.json"
        )
    assert project.trodden("merge", "shards").out.count("120 tokens saved") == 2


def test_the_hint_to_refresh_names_the_agent_as_it_was_typed(project, provider, configure):
    (project.root / "trodden.yaml").unlink()
    agent = ["--capture", "openai", "--", "python3", "agent.py"]
    project.trodden("record", *agent)
    stale = project.trodden("run", "--replay", *agent, env={"MORE_a": "!"}, code=1).out
    assert "refresh: trodden run --replay-or-live " + " ".join(agent) in stale
