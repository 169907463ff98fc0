import json
import re
import signal

import pytest
from harness import call
from support_desk import record, refund, with_extra_read
from terminal import Terminal

PROMPT = "[q]uit"


@pytest.fixture
def changed(project):
    record(project, "drift", "a", "b", "c", "d")
    project.script("drift", *with_extra_read(refund()))
    project.script("a", *refund(note="x"))
    project.script("b", *refund(note="x"))
    project.script("c", *refund(490, note="odd"))
    project.script("d", *refund(verify=False))
    project.trodden("run", code=1)
    return project


def test_review_steps_through_groups_and_then_cases(changed):
    terminal = Terminal(changed, "review")
    group = terminal.expect(PROMPT)
    assert "3 cases: issue_refund gained `note`" in group
    assert '"odd"' in group
    terminal.press("f")
    assert "issue_refund" in terminal.expect(PROMPT)
    terminal.press("m")
    assert "get_order" in terminal.expect(PROMPT)
    for key, next_case in [("a", "desk/c"), ("r", "desk/d"), ("v", "desk/drift")]:
        terminal.press(key)
        assert re.search(rf"(REGRESSED|DRIFTED) .*{next_case}", terminal.expect(PROMPT))
    terminal.press("s")
    terminal.expect("3 accepted · 1 rejected · 1 left")
    assert terminal.finish() == 0

    expected = {"drift": "DRIFTED", "a": "PASS", "b": "PASS", "c": "REGRESSED", "d": "PASS"}
    assert changed.trodden("run", "--json", code=1).verdicts == expected
    assert len(json.loads(changed.read("baselines/desk/d.json"))["variants"]) == 2


@pytest.mark.parametrize(
    ("way_out", "code"), [("q", 0), ("\x04", 0), ("\x03", 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_every_way_out_restores_the_terminal(changed, way_out, code):
    before = changed.files()
    terminal = Terminal(changed, "review")
    terminal.expect(PROMPT)
    if isinstance(way_out, str):
        terminal.press(way_out)
    else:
        terminal.process.send_signal(way_out)
    assert terminal.finish() == code
    assert changed.files() == before


def test_review_needs_a_terminal(changed):
    assert "needs a terminal" in changed.trodden("review", code=2).err


@pytest.mark.parametrize(
    ("other_run", "reason"),
    [([call("delete_account"), *refund(note="x")], "delete_account"), (refund(), "it is FLAKY")],
)
def test_a_group_does_not_cover_a_case_whose_other_runs_did_something_else(project, other_run, reason):
    record(project, "a", "b")
    before = project.read("baselines/desk/b.json")
    project.script("a", *refund(note="x"))
    project.script("b", *refund(note="x"))
    project.script("b", *other_run, run=1)
    project.trodden("run", "--runs", 2, code=1)

    terminal = Terminal(project, "review")
    assert "2 cases: issue_refund gained `note`" in terminal.expect(PROMPT)
    terminal.press("a")
    terminal.expect("accepted  desk/a")
    terminal.press("q")
    assert "1 accepted · 0 rejected · 1 left" in terminal.expect(" left")
    assert terminal.finish() == 0
    assert re.search(f"waiting   desk/b: .*{reason}", terminal.screen.decode())
    assert project.read("baselines/desk/b.json") == before


def test_review_does_not_offer_a_run_that_is_annotated_fail(project):
    record(project, "a")
    project.script("a", *refund(490))
    run_id = project.trodden("run", "--json", code=1).case("a")["run_id"]
    project.trodden("annotate", run_id, "--verdict", "fail")
    assert "Nothing to review" in project.trodden("review").out


def test_a_group_does_not_cover_what_both_models_changed(project):
    record(project, "a", "b", agent={"command": 'cat "events/$TRODDEN_CASE$TRODDEN_MODEL"'})
    before = project.read("baselines/desk/b.json")
    for case, amount in [("a", 49), ("b", 490)]:
        project.script(f"{case}old", *refund(amount))
        project.script(f"{case}new", *refund(amount, note="x"))
    project.trodden("migrate", "--from", "old", "--to", "new", code=1)

    terminal = Terminal(project, "review")
    terminal.expect(PROMPT)
    terminal.press("aq")
    assert re.search("waiting   desk/b: .*has another `amount`", terminal.expect(" left"))
    assert terminal.finish() == 0
    assert project.read("baselines/desk/b.json") == before
