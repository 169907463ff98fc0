"""init, validate, list, tools, baseline list and baseline prune."""

import json

import pytest
from harness import call, output


def recorded(project, *case_ids, **settings):
    for case_id in case_ids:
        project.script(case_id, call("get_order", result=1), call("send_email", {"body": "hi"}), output("ok"))
    project.configure(cases=[{"id": case_id, "input": "hi"} for case_id in case_ids], **settings)
    project.trodden("record")


def test_the_starter_project_catches_a_regression(project):
    project.trodden("init")
    project.trodden("validate")
    project.trodden("record")
    project.trodden("run")
    project.write("example_agent.py", project.read("example_agent.py").replace("amount = 49", "amount = 490"))
    assert project.trodden("run", "--json", code=1).verdicts == {"refund": "REGRESSED", "status": "PASS"}


def test_init_never_overwrites(project):
    project.write("example_agent.py", "mine")
    project.trodden("init")
    assert project.read("example_agent.py") == "mine"
    project.write("trodden.yaml", "jobs: 1")
    assert "already exists" in project.trodden("init").out
    assert project.read("trodden.yaml") == "jobs: 1"


def test_a_starter_bundle_runs_alone_and_as_a_suite(project):
    project.trodden("init", "--bundle", "bundles/triage/")
    project.trodden("validate", "bundles/triage/bundle.yaml")
    alone = project.trodden("run", "bundles/triage/bundle.yaml", "--provider", "mock", "--json").verdicts
    project.write("trodden.yaml", "suites: [bundles/*/bundle.yaml]")
    assert alone and project.trodden("run", "--provider", "mock", "--json").verdicts == alone


def test_a_bundle_needs_a_name_of_its_own(project):
    project.trodden("init", "--bundle", "triage")
    assert "Did you mean triage/bundle.yaml?" in project.trodden("run", "triage", code=2).err
    project.configure(suite="triage", cases=[{"id": "a"}], suites=["triage/bundle.yaml"])
    assert "also that of the suite in trodden.yaml" in project.trodden("validate", code=2).err


def test_validate_needs_a_project_and_reads_its_baselines(project):
    assert "trodden init" in project.trodden("validate", code=2).err
    recorded(project, "a")
    assert "1 case in 1 suite; 1 baseline" in project.trodden("validate").out
    project.write("baselines/default/a.json", "<<<<<<< HEAD\n")
    assert "a.json" in project.trodden("validate", code=2).err


def test_validate_warns_of_a_case_that_nothing_judges(project):
    project.configure(
        snapshot=False,
        cases=[{"id": "idle"}, {"id": "b", "input": "hi", "assert": {"output": {"equals": 1}}}],
    )
    warnings = project.trodden("validate").err
    assert "default/idle has no input" in warnings and "only a crash" in warnings
    assert "default/b" not in warnings


def test_validate_warns_of_a_script_that_nothing_judges(project):
    project.configure(snapshot=False)
    assert "only a crash" in project.trodden("validate").err
    project.configure(snapshot=False, budget={"max_tool_calls": 3})
    assert project.trodden("validate").err == ""


@pytest.mark.parametrize("command", [["run"], ["ci"], ["migrate", "--from", "old", "--to", "new"]])
def test_a_run_notes_the_cases_that_nothing_judges_and_passes_them(project, command):
    cases = [
        {"id": "asserted", "assert": {"output": {"equals": "ok"}}},
        {"id": "budgeted", "assert": {"budgets": {"max_tool_calls": 3}}},
        {"id": "smoke"},
        {"id": "fumes"},
    ]
    project.configure(snapshot=False, cases=cases)
    for case in cases:
        project.script(case["id"], output("ok"))
    report = project.trodden(*command, "--json")
    assert set(report.verdicts.values()) == {"PASS"}
    (note,) = report.json["notes"]
    assert note.startswith("2 cases, such as default/smoke, have `snapshot: false` and no assertion")
    assert "default/smoke has `snapshot: false`" in project.trodden(*command, "--case", "smoke").out
    assert project.trodden(*command, "--case", "asserted", "--json").json["notes"] == []


def test_list_keeps_secrets_and_escapes_out(project):
    recorded(project, "a")
    project.configure(cases=[{"id": "a", "input": "\x1b[31m 123-45"}, {"id": "b"}], redact=[r"\d{3}-\d\d"])
    table = project.trodden("list").out
    assert "\x1b" not in table and "123-45" not in table
    assert [line.split()[:3] for line in table.splitlines()[1:]] == [
        ["default", "a", "yes"],
        ["default", "b", "no"],
    ]


def test_tools_shows_effects_rules_and_use(project):
    recorded(project, "a", "b", tools={"send_*": {"text": "body"}, "get_ordr": {"effect": "check"}})
    tools = {tool.pop("tool"): tool for tool in project.trodden("tools", "--json").json["tools"]}
    assert tools["get_order"] == {"effect": "read", "source": "name", "baselines": 2, "rules": []}
    assert tools["send_email"]["effect"] == "write" and "body" in tools["send_email"]["rules"][0]
    assert tools["get_ordr"] == {"effect": "check", "source": "configuration", "baselines": 0, "rules": []}


def test_prune_removes_only_baselines_with_no_case(project):
    recorded(project, "kept", "gone")
    project.configure(cases=[{"id": "kept", "input": "hi"}])
    listed = project.trodden("baseline", "list", "--json").json["baselines"]
    assert {row["id"]: row["status"] for row in listed} == {"gone": "missing", "kept": "declared"}
    before = project.files()
    assert "would remove default/gone" in project.trodden("baseline", "prune", "--dry-run").out
    assert project.files() == before
    project.trodden("baseline", "prune")
    assert project.files() == {name: content for name, content in before.items() if "gone" not in name}
    project.trodden("run")


def test_prune_of_one_suite_file_leaves_the_others(project):
    recorded(project, "a")
    project.write("other.yaml", "suite: other\ncases: [{id: b}]")
    project.trodden("baseline", "prune", "other.yaml")
    assert "baselines/default/a.json" in project.files()


def test_prune_of_a_script_rests_on_a_clean_run(project):
    def announce(*case_ids):
        project.script(
            "all", *[event for name in case_ids for event in ({"type": "start", "case": name}, output(1))]
        )

    announce("a", "b", "c")
    project.trodden("record", "--", "cat", "events/all")
    assert [case["id"] for case in project.trodden("list", "--json").json["cases"]] == ["a", "b", "c"]
    project.trodden("baseline", "prune", code=2)
    announce("a", "b")
    project.trodden("baseline", "prune", "--", "sh", "-c", "cat events/all; exit 1", code=2)
    assert len(project.files().keys() - {"baselines/default/.script"}) == 3

    project.trodden("run", "--", "cat", "events/all", code=1)
    assert project.trodden("baseline", "prune").out == "removed default/c\n"
    announce("a")
    assert project.trodden("baseline", "prune", "--", "cat", "events/all").out == "removed default/b\n"


def script_of(project, *case_ids):
    events = [event for name in case_ids for event in ({"type": "start", "case": name}, output(1))]
    project.script("all", *events)
    return "--", "cat", "events/all"


@pytest.mark.parametrize(
    "later",
    [["record", "--update"], ["record"], ["record", "--update", "--case", "a"], ["trace"]],
    ids=" ".join,
)
def test_prune_does_not_rest_on_a_run_whose_missing_cases_came_back(project, later):
    project.trodden("record", *script_of(project, "a", "b", "c"))
    project.trodden("run", *script_of(project, "a"), code=1)
    project.trodden(*later, *script_of(project, "a", "b"))
    before = project.files()
    assert "out of date: it found default/b MISSING" in project.trodden("baseline", "prune", code=2).err
    assert project.files() == before
    project.trodden("run", *script_of(project, "a", "b"), code=1)
    assert project.trodden("baseline", "prune").out == "removed default/c\n"


def test_prune_follows_the_recording_of_a_renamed_case(project):
    project.trodden("record", *script_of(project, "a", "old"))
    project.trodden("run", *script_of(project, "a", "new"), code=1)
    project.trodden("record", *script_of(project, "a", "new"))
    assert project.trodden("baseline", "prune").out == "removed default/old\n"


def test_a_file_that_is_no_baseline_is_neither_missing_nor_pruned(project):
    recorded(project, "gone", "kept")
    project.configure(cases=[{"id": "kept", "input": "go"}])
    project.write("baselines/model/config.json", {"rate": 0.001})
    before = project.files()
    result = project.trodden("run", "--json", code=2)
    assert result.verdicts["gone"] == "MISSING"
    assert "not a trodden baseline" in result.case("config")["error"]
    project.trodden("run", "--shard", "1/1", "-o", "shard.json", code=None)
    assert project.trodden("merge", "shard.json", "--json", code=2).verdicts["config"] == "ERROR"
    assert "baselines/model/config.json" in project.trodden("baseline", "prune", code=2).err
    assert project.files() == before


@pytest.mark.parametrize("naming", ["--config other.yaml", "other.yaml"])
def test_the_suggested_prune_is_of_the_project_that_ran(project, naming):
    recorded(project, "gone", "kept")
    (project.root / "trodden.yaml").rename(project.root / "other.yaml")
    project.write(
        "other.yaml", json.loads(project.read("other.yaml")) | {"cases": [{"id": "kept", "input": "go"}]}
    )
    suggested = project.trodden("run", *naming.split(), code=1).out.split("prune:")[1].splitlines()[0]
    assert project.command("sh", "-c", suggested).out == "removed default/gone\n"


@pytest.mark.parametrize("command", ["list", "tools", "baseline list"])
def test_a_listing_names_its_format(project, command):
    recorded(project, "a")
    assert project.trodden(*command.split(), "--json").json["format"] == 1


def test_list_gives_the_place_of_a_case_as_a_report_does(project):
    recorded(project, "a")
    (listed,) = project.trodden("list", "--json").json["cases"]
    reported = project.trodden("run", "--json").case("a")
    assert (listed["file"], listed["line"]) == (reported["file"], reported["line"])


def test_record_reports_what_it_did_with_each_case(project):
    recorded(project, "old")
    project.script("new", output("Done."))
    project.script("broken", {"type": "error", "message": "no"})
    project.configure(cases=[{"id": name, "input": "go"} for name in ("old", "new", "broken")])

    def dispositions(*flags):
        return [
            case["disposition"] for case in project.trodden("record", "--json", *flags, code=3).json["cases"]
        ]

    assert dispositions() == ["skipped", "written", "refused"]
    assert dispositions("--update")[1] == "unchanged"


@pytest.mark.parametrize("name", ["agent.py", "suite.yaml"])
def test_output_does_not_overwrite_what_was_meant_as_the_target(project, name):
    recorded(project, "a")
    project.write(name, "# mine")
    assert "would overwrite" in project.trodden("run", "-o", name, code=2).err
    assert project.read(name) == "# mine"


def test_a_mistyped_tag_is_not_lost_among_others(project):
    project.configure(cases=[{"id": tag, "input": "", "tags": [tag]} for tag in ("smoke", "billing")])
    refusal = project.trodden("run", "--tag", "smoke", "--tag", "biling", code=2)
    assert "Did you mean 'billing'?" in refusal.err


def test_a_mock_with_a_path_that_no_package_can_match_is_refused(project):
    def validate(path, code):
        mock = {"args_jsonpath": [{"path": path, "equals": 1}], "output": "mocked"}
        project.configure(cases=[{"id": "a", "input": "", "mocks": {"refund": mock}}])
        return project.trodden("validate", code=code)

    assert "names and indices" in validate("$.items[*].id", 2).err
    validate("$.items[0].größe", 0)
