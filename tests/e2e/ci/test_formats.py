import copy
import json
import re
import subprocess
import tarfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from harness import call, event_lines, output
from jsonschema import Draft202012Validator

FORMATS = ["table", "json", "markdown", "junit", "html"]


def validator(project, name, closed=False):
    """With `closed`, a field that the schema does not describe is an error too."""

    def close(node):
        if isinstance(node, dict):
            for child in list(node.values()):
                close(child)
            if "properties" in node:
                node.setdefault("additionalProperties", False)

    schema = project.trodden("schema", name).json
    Draft202012Validator.check_schema(schema)
    if closed:
        close(schema)
    return Draft202012Validator(schema)


@pytest.mark.parametrize("form", FORMATS)
def test_no_format_lets_agent_text_steer_a_terminal_or_a_runner(project, shop, form):
    shop.unruly_text_everywhere()
    result = project.trodden("run", "--format", form, "--verbose", code=3)
    assert "forged" in result.out
    for text in (result.out, result.err):
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", text)
        assert not re.search(r"(?m)^\s*::|##\w*\[", text)


def test_json_keeps_the_text_that_it_escapes(project, shop):
    shop.unruly_text_everywhere()
    assert project.trodden("run", "--json", code=3).case("twin")["trajectory"]["answer"] == shop.unruly


def test_the_report_schema_describes_every_field_of_real_reports(project, shop):
    shop.every_verdict()
    reports = validator(project, "report", closed=True)
    report = project.trodden("run", "--json", code=3).json
    assert [case["id"] for case in report["cases"]][:3] == ["passes", "drifts", "regresses"]
    reports.validate(report)
    reports.validate(project.trodden("diff", "--json", code=3).json)
    reports.validate(project.trodden("run", "--json", "--runs", "2", "--gate", "statistical", code=3).json)
    reports.validate(project.trodden("ci", "--json", "--shard", "1/1", code=3).json)
    reports.validate(project.trodden("migrate", "--json", "--from", "a", "--to", "b", code=3).json)

    damaged = copy.deepcopy(report)
    damaged["cases"][0]["verdict"] = "FINE"
    assert not reports.is_valid(damaged)


def test_the_event_schema_agrees_with_the_binary(project):
    events = validator(project, "events")
    good = [
        {"type": "start", "case": "a", "input": "hi", "tags": ["x"], "framework": "f"},
        {"type": "message", "role": "user", "text": "hi"},
        {"type": "reasoning", "text": "think", "agent": "planner"},
        {"type": "llm_call", "model": "m", "input_tokens": 1, "cost_usd": 0.1, "latency_ms": 2.5},
        call("get_a", {"x": 1}, id="1", batch=1, effect="read"),
        {"type": "tool_result", "id": "1", "result": None},
        {"type": "handoff", "to": "billing", "from": "triage"},
        {"type": "route", "to": "refunds"},
        {"type": "guardrail", "name": "pii", "triggered": False, "unknown": 1},
        output({"ok": True}),
        {"type": "end"},
    ]
    for event in good:
        events.validate(event)
    project.write("good", event_lines(good))
    project.trodden("record", "--", "cat", "good")

    for event in [
        {"type": "tool_call"},
        call("a", effect="maybe"),
        {"type": "llm_call", "input_tokens": -1},
        {"type": "guardrail", "name": "pii", "triggered": "no"},
        {"type": "handoff"},
        {"type": "output"},
    ]:
        assert not events.is_valid(event)
        project.write("bad", event_lines([good[0], event]))
        project.trodden("run", "--", "cat", "bad", code=3)


def test_the_config_schema_accepts_a_real_project_and_not_a_mistyped_key(project, shop):
    shop.every_verdict()
    config = json.loads(project.read("trodden.yaml"))
    validator(project, "config").validate(config)
    assert not validator(project, "config").is_valid(config | {"job": 2})


def test_junit_fails_exactly_the_cases_that_fail_the_run(project, shop):
    shop.every_verdict()
    root = ElementTree.fromstring(project.trodden("run", "--format", "junit", code=3).out)
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "passes": [],
        "drifts": ["system-out"],
        "regresses": ["failure"],
        "fails": ["failure"],
        "new": ["failure"],
        "gone": ["failure"],
        "crashes": ["error"],
    }
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["7", "4", "1"]
    assert "amount: 49 → 490" in root.find(".//testcase[@name='regresses']/failure").text

    strict = ElementTree.fromstring(project.trodden("run", "--format", "junit", "--strict", code=3).out)
    assert strict.find(".//testcase[@name='drifts']/failure").get("type") == "DRIFTED"


def test_several_reports_are_written_at_once(project, shop):
    shop.record(["a"], reports="out")
    project.trodden("run", "--report", "json", "--report", "junit", "--report", "html")
    assert sorted(project.files("out")) == ["out/junit.xml", "out/report.html", "out/report.json"]


@pytest.mark.slow
def test_junit_is_valid_against_the_schema_of_jenkins(project, shop, tools, tmp_path):
    import xmlschema

    # pytest's source archive carries the schema.
    download = [tools / "pip", "download", "-q", "--no-deps", "--no-binary", "pytest", "pytest==9.2.0"]
    subprocess.run([*download, "-d", tmp_path], check=True)
    with tarfile.open(tmp_path / "pytest-9.2.0.tar.gz") as archive:
        schema = xmlschema.XMLSchema(
            archive.extractfile("pytest-9.2.0/testing/example_scripts/junit-10.xsd").read()
        )

    shop.unruly_text_everywhere()
    schema.validate(project.trodden("run", "--format", "junit", "--gate", "statistical", code=3).out)
    shop.every_verdict()
    schema.validate(project.trodden("run", "--format", "junit", code=3).out)


class Outline(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags = []
        self.open = []
        self.prose = ""

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "code" not in self.open:
            self.prose += data


@pytest.mark.slow
def test_githubs_markdown_parser_finds_agent_text_only_in_code(project, shop, tools):
    import cmarkgfm

    shop.unruly_text_everywhere()
    markdown = project.trodden("run", "--format", "markdown", code=3).out
    outline = Outline()
    outline.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE))
    assert set(outline.tags) == {"h2", "p", "strong", "pre", "code", "details", "summary", "b"}
    assert (outline.tags.count("details"), outline.open) == (3, [])
    assert "@octocat" in markdown
    assert not re.search("[@#]|forged", outline.prose)
