"""Redaction finds credentials by their names, and hides or breaks nothing else."""

import base64
import json
import re

import pytest
from captured import Captured, chat, user
from harness import call, output
from mock_provider import MockProvider, Turn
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


def test_settings_in_a_dotenv_file_are_compared(project):
    project.write(".env", "BASIC_PLAN_KEY=basic_monthly\nPREMIUM_PLAN_KEY=premium_yearly\n")
    project.configure(cases=CASES)
    project.script("a", call("subscribe", {"plan": "basic_monthly"}))
    project.trodden("record")
    project.script("a", call("subscribe", {"plan": "premium_yearly"}))
    project.trodden("run", code=1)


def test_assertions_see_a_secrets_name_and_the_answer_as_it_was_given(project):
    project.script("a", call("delete_secret", {"secret": "staging-db"}), output({"password": "abcDEF123456"}))

    def run(name, length, code):
        assertions = {
            "trace": {"must_not_call": [{"tool": "delete_secret", "args_contains": {"secret": name}}]},
            "output": {
                "regex": [rf'"\w{{{length}}}"'],
                "jsonpath": [{"path": "$.password", "length": 12}],
                "json_schema": {"properties": {"password": {"minLength": 12}}},
            },
        }
        project.configure(cases=CASES, snapshot=False, **{"assert": assertions})
        assert "abcDEF123456" not in project.trodden("run", "--json", code=code).out

    run("production-db", 12, 0)
    run("staging-db", 12, 1)
    run("production-db", 13, 1)


def test_a_mock_for_one_password_does_not_cover_a_login_with_another(project):
    project.script("a", LOGIN)
    mocks = {"log_in": {"match_args": {"password": "wrong-one"}, "error": "denied"}}
    project.configure(cases=CASES, snapshot=False, mocks=mocks, mock_mode="optional")
    project.trodden("run")
    project.configure(cases=CASES, snapshot=False, mocks=mocks, mock_mode="required")
    project.trodden("run", code=1)


@pytest.mark.parametrize("stream", [False, True])
def test_a_replay_takes_a_redacted_argument_from_its_own_request(project, stream):
    def request(password):
        return chat(user(f"Log in (password={password}) and pay with 4242424242424242."), stream=stream)

    arguments = {"password": "demo-pass", "card": "4242424242424242", "api_key": "invented"}
    with MockProvider() as provider:
        captured = Captured(project, provider)
        provider.model = lambda asked: Turn(calls=[("log_in", arguments)])
        captured.record(request("demo-pass"))
        stored = b"".join(project.files().values())
        assert b"demo-pass" not in stored and b"424242424242" not in stored
        captured.replay(request("an-other"))
    body = captured.seen[0]["body"]
    assert "$secrets" not in body
    pieces = re.findall(r'"arguments": ?("(?:[^"\\]|\\.)*")', body)
    given = json.loads("".join(map(json.loads, pieces)))
    assert given == arguments | {"password": "an-other", "api_key": "[REDACTED]"}
