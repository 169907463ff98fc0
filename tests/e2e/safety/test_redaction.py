"""Redaction finds credentials by their names, and hides or breaks nothing else."""

import base64
import json

from captured import Captured, chat, user
from harness import call, output
from mock_provider import MockProvider
from outcomes import trajectory_of

CASES = [{"id": "a", "input": "hi"}]
LOGIN = call("log_in", {"user": "ann", "password": "hunter2"}, result={"access_token": "t-1"})


def test_a_known_secret_inside_base64_is_not_stored(project):
    secret = "made-up-7c1e0a94d2f48c6a"
    project.script("a", call("upload", {"content": base64.b64encode(f"A=1 {secret}".encode()).decode()}))
    project.configure(cases=CASES)
    project.trodden("record", env={"MY_API_KEY": secret})
    (step,) = json.loads(project.read("baselines/default/a.json"))["variants"][0]["steps"]
    assert base64.b64decode(step["args"]["content"]) == b"A=1 [REDACTED]"


def test_what_only_resembles_a_secret_is_still_compared(project):
    def delete(key, sku):
        project.script("a", call("delete", {"key": key, "sku": sku, "db": "postgres"}))
        return {"S3_KEY": key}

    project.configure(cases=CASES)
    shirt = "sk-blue-shirt-large-2024"
    project.trodden("record", env=delete("tmp/scratch.csv", shirt) | {"POSTGRES_PASSWORD": "postgres"})
    project.trodden("run", "--strict", env=delete("tmp/scratch.csv", shirt))
    project.trodden("run", code=1, env=delete("prod/customers.csv", shirt))
    project.trodden("run", code=1, env=delete("tmp/scratch.csv", "sk-red-trousers-small-2025"))


def test_charging_another_card_is_a_change(project):
    project.configure(cases=CASES)
    project.script("a", call("charge", {"card": "4242 4242 4242 4242"}))
    project.trodden("record")
    assert '"[REDACTED]4242"' in project.read("baselines/default/a.json")
    project.script("a", call("charge", {"card": "5555 5555 5555 4444"}))
    project.trodden("run", code=1)


def test_a_diff_holds_no_credential_and_shows_that_one_changed(project):
    project.write("repo/.env", "DEBUG=0\nDB_PASSWORD=Tr0ub4dor\nMAIL_TOKEN=made-up-5b4a39281706\n")
    command = "sed -i s/Tr0ub4dor/other/ .env"
    (step,) = trajectory_of(project, command, agent={"workspace": "repo"})["steps"]
    assert step["args"]["diff"].splitlines()[1:] == [
        " DEBUG=0",
        "-DB_PASSWORD=[REDACTED]",
        "+DB_PASSWORD=[REDACTED]",
        " MAIL_TOKEN=[REDACTED]",
    ]


def test_a_baseline_with_a_secret_still_passes_is_named_and_can_be_rewritten(project):
    project.script("a", call("send", {"code": "hunter2"}, result="sent hunter2"), output("Sent hunter2."))
    project.configure(cases=CASES)
    project.trodden("record")
    assert "secret" not in project.trodden("validate").err

    project.configure(cases=CASES, redact=["hunter2"])
    assert project.trodden("run", "--strict", "--json").verdicts == {"a": "PASS"}
    warnings = project.trodden("validate").err
    assert "a.json holds a secret" in warnings and "a.results.json holds a secret" in warnings
    assert "hunter2" not in warnings
    project.trodden("record", "--update", "--case", "default/a")
    assert b"hunter2" not in b"".join(project.files().values())
    assert "secret" not in project.trodden("validate").err


def test_a_recording_with_a_secret_still_replays_and_is_named(project):
    request = chat(user("My code is hunter2"))
    with MockProvider() as provider:
        captured = Captured(project, provider)
        captured.record(request)
        captured.configure(redact=["hunter2"])
        captured.replay(request)
        assert "a.recording.json holds a secret" in project.trodden("validate").err
        captured.record(request)
    assert "hunter2" not in captured.recording_text


def test_assertions_on_a_credential_still_hold(project):
    project.script("a", LOGIN, output({"password": "hunter2"}))
    logs_in = {"tool": "log_in", "args_contains": {"password": "hunter2"}}
    by_path = [{"path": "$.password", "equals": "hunter2"}]
    holding = {"trace": {"must_call": [logs_in]}, "output": {"jsonpath": by_path}}
    broken = [{"trace": {"must_not_call": [logs_in]}}, {"output": {"not_contains": ["hunter2"]}}]
    for assertion, code in [(holding, 0), *((each, 1) for each in broken)]:
        project.configure(cases=CASES, snapshot=False, **{"assert": assertion})
        assert "hunter2" not in project.trodden("run", "--json", code=code).out


def test_a_recorded_mock_matches_whatever_the_redacted_argument(project):
    project.script("a", LOGIN)
    project.configure(cases=CASES, mock_mode="recorded", agent={"command": "cat > request; cat events/a"})
    project.trodden("record", "--real-tools")
    project.trodden("run")
    (mock,) = json.loads(project.read("request"))["mocks"]["log_in"]
    assert (mock["match_args"], mock["exact"]) == ({"user": "ann"}, False)
