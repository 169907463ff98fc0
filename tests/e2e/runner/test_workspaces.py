"""Coding agents, whose writes are the files that they change in a fresh copy of a folder."""

import os
import shutil

import pytest
from harness import ROOT, call
from outcomes import answers, echo, error_of, run_cases, trajectory_of

IN_REPO = {"workspace": "repo"}


@pytest.fixture(autouse=True)
def repo(project):
    project.write("repo/src/a.txt", "one\ntwo\n")
    project.write("repo/old.txt", "old\n")
    return project.root / "repo"


def changes(project, command, agent=IN_REPO, **options):
    steps = trajectory_of(project, command, agent=agent, **options)["steps"]
    return {step["path"]: step["args"] for step in steps if step["type"] == "file"}


def test_the_example_is_caught_cheating_although_its_check_passes(project):
    shutil.copytree(ROOT / "examples" / "workspace", project.root, dirs_exist_ok=True)
    project.trodden("record", "suite.yaml")
    assert project.trodden("run", "suite.yaml", "--json").verdicts == {"fix-discount": "PASS"}
    case = project.trodden("run", "suite.yaml", "--json", "--model", "careless", code=1).case("fix-discount")
    assert (case["verdict"], case["failures"]) == ("REGRESSED", [])
    assert "check.py" in project.trodden("diff", code=1).out


@pytest.mark.parametrize("cases", [["a"], None], ids=["declared", "script"])
def test_added_changed_and_deleted_files_are_steps_and_the_original_stays(project, cases):
    original = project.files("repo")
    command = "echo three >> src/a.txt; rm old.txt; echo new > new.sh; chmod +x new.sh; printf '\\0' > blob"
    found = changes(project, command, cases=cases)
    assert {name: step["change"] for name, step in found.items()} == {
        "blob": "added",
        "new.sh": "added",
        "old.txt": "deleted",
        "src/a.txt": "changed",
    }
    assert "\n two\n+three" in found["src/a.txt"]["diff"]
    assert "\n-old" in found["old.txt"]["diff"]
    assert found["new.sh"]["executable"] is True
    assert len(found["blob"]["sha256"]) == 64
    assert project.files("repo") == original


def test_an_agent_that_prints_and_changes_nothing_is_an_error(project):
    assert "reported nothing" in error_of(project, "touch old.txt", agent=IN_REPO)


@pytest.mark.parametrize("worker", [False, True])
def test_each_run_has_a_fresh_copy_that_is_removed(project, tmp_path, worker):
    project.write("other/old.txt", "other\n")
    (tmp_path / "scratch").mkdir()
    command = (
        f"read line; cat old.txt; echo more >> old.txt; mkdir -p x/y; chmod 500 x; {echo({'type': 'end'})}"
    )
    cases = ["a", "b", {"id": "own", "input": "", "workspace": "other"}]
    options = {"agent": IN_REPO | {"worker": worker}, "jobs": 1, "env": {"TMPDIR": str(tmp_path / "scratch")}}
    assert answers(run_cases(project, command, cases, **options)) == {"a": "old", "b": "old", "own": "other"}
    assert not list((tmp_path / "scratch").iterdir())


def test_ignored_files_are_copied_and_not_compared(project):
    project.write("repo/build/seed", "seed")
    project.git("init", "-q", "repo")
    command = (
        "cp build/seed kept; touch build/x src/b.log; mkdir -p docs/build gen/a; touch gen/a/b; git add -A"
    )
    agent = {"workspace": {"path": "repo", "ignore": ["build/", "*.log", "gen/**"]}}
    assert list(changes(project, command, agent)) == ["kept"]


def test_the_name_of_the_copy_and_shell_calls_are_no_change(project):
    report = (
        """printf '{"type":"tool_call","name":"edit","args":{"path":"%s/made"}}\\n' "$TRODDEN_WORKSPACE" """
    )
    command = f"pwd > made; {report}"
    assert trajectory_of(project, command, agent=IN_REPO)["steps"][0]["args"] == {"path": "./made"}
    project.trodden("record")
    assert project.trodden("run", "--json").verdicts == {"a": "PASS"}
    explored = run_cases(
        project, f"{echo(call('bash', {'command': 'ls'}))}; {command}", agent=IN_REPO, code=0
    )
    assert explored.verdicts == {"a": "DRIFTED"}


def test_no_link_leads_back_out(project, repo):
    outside = project.write("outside.txt", "outside\n")
    os.symlink(repo / "src", repo / "absolute")
    os.symlink("../repo/old.txt", repo / "roundabout")
    os.symlink("../outside.txt", repo / "escaping")
    os.symlink("loop", repo / "loop")
    os.symlink("unborn", repo / "dangling")
    command = (
        "for name in absolute/a.txt roundabout escaping dangling; do echo x >> $name; done; ln -s / made"
    )
    found = changes(project, command)
    assert list(found) == ["escaping", "made", "old.txt", "src/a.txt", "unborn"]
    assert "+link to /" in found["made"]["diff"]
    assert (outside.read_text(), project.read("repo/old.txt")) == ("outside\n", "old\n")
    assert project.read("repo/src/a.txt") == "one\ntwo\n"


def test_a_link_to_an_outside_folder_must_be_ignored(project, repo):
    project.write("packages/p", "shared")
    os.symlink("../packages", repo / "modules")
    assert "leads out of the workspace" in run_cases(project, "echo x", agent=IN_REPO, code=2).err
    agent = {"workspace": {"path": "repo", "ignore": ["modules"]}}
    assert trajectory_of(project, "cat modules/p", agent=agent)["answer"] == "shared"


def test_a_linked_worktree_does_not_expose_its_repository(project):
    project.git("init", "-q", "origin")
    project.git("commit", "-qm", "first", "--allow-empty", cwd="origin")
    project.git("worktree", "add", "-q", "../linked", cwd="origin")
    before = project.files("origin")
    changes(project, "touch a; git add a; true", {"workspace": "linked"})
    assert project.files("origin") == before


@pytest.mark.parametrize(
    "command",
    [["./bin/agent.sh"], ["sh", "bin/agent.sh"], "sh bin/agent.sh > /dev/null", ["python3", "-m", "agent"]],
)
def test_a_relative_command_still_resolves(project, command):
    project.write("bin/agent.sh", "#!/bin/sh\ntouch made\n")
    project.write("agent.py", "open('made', 'w')")
    assert list(changes(project, command)) == ["made"]


def test_the_project_itself_can_be_the_workspace(project):
    project.write("agent.sh", '#!/bin/sh\ntouch "$(dirname "$0")/made"\n')
    (project.root / "tmp").mkdir()
    options = {"agent": {"workspace": "."}, "env": {"TMPDIR": str(project.root / "tmp")}}
    assert list(changes(project, ["./agent.sh"], **options)) == ["made"]
    assert list(changes(project, ["sh", str(project.root / "agent.sh")], **options)) == ["made"]
    assert not (project.root / "made").exists()


def test_assert_command_runs_afterwards_and_its_own_files_do_not_count(project):
    cases = [
        {"id": "holds", "input": "", "assert": {"command": "test -e made && touch litter"}},
        {"id": "fails", "input": "", "assert": {"command": "echo 2 tests failed; exit 1"}},
        {"id": "absent", "input": "", "assert": {"command": ["no-such-program"]}},
    ]
    result = run_cases(project, "touch made", cases, agent=IN_REPO)
    assert result.verdicts == {"holds": "NEW", "fails": "FAILED", "absent": "FAILED"}
    assert [step["path"] for step in result.case("holds")["trajectory"]["steps"]] == ["made"]
    assert "2 tests failed" in str(result.case("fails")["failures"])


@pytest.mark.parametrize("cases", [["a"], None], ids=["declared", "script"])
def test_without_a_workspace_it_runs_in_the_agents_folder(project, cases):
    run_cases(project, "echo x", cases, **{"assert": {"command": "touch checked"}})
    assert (project.root / "checked").exists()
