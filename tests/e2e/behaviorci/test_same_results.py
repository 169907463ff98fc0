"""The same files through trodden and through BehaviorCI, which renders with Jinja2 and evaluates with Python."""

import json
import shutil
from pathlib import Path

import pytest
from chat_server import ChatServer, prompt_of
from harness import ROOT, event_lines, python_env

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
VARIABLES = {
    "big": 10**25,
    "empty": [],
    "flag": True,
    "lines": "one\n\ntwo  \nthree\n",
    "n": 7,
    "nothing": None,
    "order": {"id": "A-1", "lines": [{"n": 2, "sku": "b"}, {"n": 1, "sku": "A"}], "total": 12.0},
    "tags": ["beta", "Alpha", "beta"],
    "text": '  it\'s <b>Zoë</b> & "co" 🙂 well-known  ',
    "x": 2.675,
}
ANSWER = {"answer": "Paris", "confidence": 0.9, "none": None, "ok": True, "sources": [{"id": 1}, {"id": 2}]}


@pytest.fixture(scope="module")
def theirs():
    return python_env(HERE / "requirements.txt")


def write_bundle(project, prompt, **settings):
    project.write("prompt.md", prompt.encode())
    project.write("dataset.jsonl", event_lines([{"id": "only", "input": VARIABLES}]))
    files = {"prompt_path": "prompt.md", "dataset_path": "dataset.jsonl"}
    project.write("bundle.yaml", {"name": "both", "provider": {"name": "mock"}} | files | settings)


def in_python(project, theirs, expression):
    script = (
        "import json, sys; from behaviorci.bundle.loader import load_bundle;"
        "from behaviorci.runner.evaluator import Evaluator; bundle = load_bundle('bundle.yaml');"
        f"print(json.dumps({expression}))"
    )
    return project.command(theirs / "python", "-c", script).json


def run_with_answer(project, answer):
    with ChatServer() as server:
        server.answer(answer)
        flags = ["--provider", "openai", "--json"]
        result = project.trodden("run", "bundle.yaml", *flags, code=None, env={"OPENAI_BASE_URL": server.url})
    assert server.requests, result.err
    return result.case("only"), prompt_of(server.requests[0])


def test_prompts_are_rendered_as_jinja_does(project, theirs):
    write_bundle(project, (HERE / "every_feature.jinja").read_text())
    expected = in_python(project, theirs, "bundle.render_prompt(bundle.dataset[0].input)")
    assert run_with_answer(project, "")[1].split("\n") == expected.split("\n")


@pytest.mark.parametrize("answer", [json.dumps(ANSWER), "Paris, I think.", "[1, 2.5]", "42"])
def test_invariants_hold_where_they_do_in_python(project, theirs, answer):
    invariants = (HERE / "invariants.txt").read_text().splitlines()
    write_bundle(project, "Capital?", output_contract={"invariants": invariants})
    evaluator = "Evaluator(bundle.config.output_contract, bundle.bundle_dir)"
    expected = in_python(project, theirs, f"{evaluator}.evaluate({answer!r}).invariants_passed")
    broken = {failure["message"].split("`")[1] for failure in run_with_answer(project, answer)[0]["failures"]}
    assert {invariant: invariant not in broken for invariant in invariants} == expected
    assert set(expected.values()) == {True, False}


def exit_codes(project, theirs):
    arguments = ["run", "bundle.yaml", "--provider", "mock"]
    their_run = project.command(theirs / "behaviorci", *arguments, code=None)
    return their_run.code, project.trodden(*arguments, code=None).code


def test_each_runs_the_bundle_of_the_other(project, theirs):
    project.command(theirs / "behaviorci", "init", ".")
    assert exit_codes(project, theirs) == (1, 1)
    project.write("schema.json", {"required": ["confidence"]})
    assert exit_codes(project, theirs) == (0, 0)
    shutil.copytree(ROOT / "examples/bundle", project.root, dirs_exist_ok=True)
    project.write(
        "bundle.yaml", project.read("bundle.yaml").replace("input['customer']['email']", "raw_output + '!'")
    )
    assert exit_codes(project, theirs) == (0, 0)


def test_the_mocks_answer_alike(project, theirs):
    write_bundle(project, "Order {{ order.id }}\n")
    report = project.command(theirs / "behaviorci", "run", "bundle.yaml", "-q", "-v", "-f", "json").json
    invariant = f"raw_output == {report['cases'][0]['output']!r}"
    write_bundle(project, "Order {{ order.id }}\n", output_contract={"invariants": [invariant]})
    project.trodden("run", "bundle.yaml")


@pytest.mark.parametrize(
    ("prompt", "settings", "code"),
    [
        ("{{ typo }}", {}, 2),
        ("Hi", {"output_contract": {"invariants": ["False"]}}, 1),
        ("Hi", {"output_contract": {"invariant": ["False"]}}, 2),
        ("Hi", {"thresholds": [{"metric": "schema_valid_rate", "value": 1}]}, 2),
        ("Hi", {"thresholds": [{"metric": "error_rate", "operator": "<=", "value": 5}]}, 2),
    ],
)
def test_what_passes_there_and_should_not(project, theirs, prompt, settings, code):
    write_bundle(project, prompt, **settings)
    assert exit_codes(project, theirs) == (0, code)
