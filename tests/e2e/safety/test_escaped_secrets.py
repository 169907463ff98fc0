"""Secrets inside text that is itself JSON or a Python repr."""

import json

import pytest
from harness import call, event_lines
from outcomes import run_cases, trajectory_of

PASSWORD = "Grüße\"/\\'😀-Value99"
OPTIONS = {"env": {"DB_PASSWORD": PASSWORD}, "redact": [r"\b\d{3}-\d{2}-\d{4}\b", r"\w+@shop\.test"]}
ENCODINGS = {
    "json": json.dumps,
    "json-in-json": lambda text: json.dumps(json.dumps(json.dumps(text))),
    "php": lambda text: json.dumps(text).replace("/", "\\/"),
    "repr": repr,
    "ascii": ascii,
    "bytes": lambda text: repr(text.encode()),
    "repr-in-json": lambda text: json.dumps(repr(text)),
}


def note(password=PASSWORD, number="123-45-6789", mail="bob@shop.test", login="hunter2"):
    return f"é\t{password} SSN:\n{number}é\n{mail} https://app:{login}@db/x"


def stored_result(project, text):
    project.write("printed", event_lines([call("get_config", result=text)]))
    return trajectory_of(project, "cat printed", **OPTIONS)["steps"][0]["result"]


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_only_the_secrets_go(project, encode):
    # The quotes keep repr to one way of quoting.
    assert stored_result(project, encode(note() + "'\"")) == encode(note(*["[REDACTED]"] * 4) + "'\"")


def test_escapes_around_no_secret_stay_as_written(project):
    text = r'{"a": "\u00FC\u00fc\/\n1123-45-6789 \ud83d \xff\xc3 \U00110000 C:\dir \u12"} \x' + "\\"
    assert stored_result(project, text) == text


def test_logs_damaged_events_and_the_store_hold_none(project):
    project.write("log", json.dumps(note()) + "\n")
    project.write("printed", json.dumps(call("http_post", {"body": json.dumps(note())}))[:-2])
    result = run_cases(project, "cat log >&2; cat printed", code=3, **OPTIONS)
    assert "[REDACTED]" in result.case("a")["log"] and "[REDACTED]" in result.case("a")["error"]
    stored = b"".join(project.files(".trodden").values()).decode(errors="replace")
    assert not [
        part for part in ("Value99", "45-6789", "hunter2") if part in result.out + result.err + stored
    ]
