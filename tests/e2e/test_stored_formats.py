"""Baselines, recordings and a run store that format 1 wrote still open, and mean the same."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import ROOT


@pytest.fixture
def old(project):
    shutil.copytree(ROOT / "tests/fixtures/format-1", project.root, dirs_exist_ok=True)
    (project.root / ".trodden").mkdir()
    with closing(sqlite3.connect(project.root / ".trodden/runs.db")) as database:
        database.executescript(project.read("runs.sql"))
    return project


def test_baselines_and_recordings_replay_with_their_variants_and_freed_arguments(old):
    before = old.files()
    verdicts = old.trodden("run", "--replay", "--json", code=1).verdicts
    # Promoted from one run, it has had no chance to learn that request_id varies.
    assert verdicts == {"refund": "PASS", "Ünusual/ID": "PASS", "promoted": "REGRESSED"}
    changed = old.trodden("run", "--replay", "--json", env={"AMOUNT": "50"}, code=1).case("refund")
    assert [(change["path"], change["before"]) for change in changed["changes"]] == [("$.amount", 49)]
    assert changed["samples"]["recordings"] == 3
    results = [step.get("result") for step in changed["accepted"]["steps"] if step["type"] == "tool_call"]
    assert results == [{"total": 49}, "sent"]
    assert old.files() == before


def test_the_last_run_can_be_seen_and_approved(old):
    assert old.trodden("diff", "--json", code=1).case("refund")["changes"][0]["after"] == 490
    old.trodden("approve")
    old.trodden("run", "--replay", "--case", "refund", env={"AMOUNT": "490"})


def test_stored_runs_keep_their_labels_steps_and_annotations(old):
    listed = old.trodden("log", "--json", "--model", "gpt-4o").json["runs"]
    assert [run["command"] for run in listed] == ["run", "trace"] + ["record"] * 6
    (traced,) = old.trodden("log", "--json", "--tag", "prod").json["runs"]
    shown = old.trodden("show", traced["id"], "--json").json
    assert (shown["input"], shown["answer"]) == ("Refund order 9", "Your refund is on its way.")
    assert [step["name"] for step in shown["steps"] if step["type"] == "tool_call"] == [
        "get_order",
        "issue_refund",
    ]
    assert [(note["step"], note["note"], note["verdict"]) for note in shown["annotations"]] == [
        (1, "looks right", "pass")
    ]
    assert "python3 agent.py" in old.trodden("rerun", traced["id"], "--dry-run").out
