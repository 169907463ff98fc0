"""trace, log, show, annotate, stats, export, diff --between, rerun and promote."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import call, event_lines, output

# Refunds the number in its input, and ten times that under the model "careless".
AGENT = """
    import json, os, sys
    line = sys.stdin.readline()
    asked = json.loads(line)["input"] if line else None
    amount = int((asked or "49").split()[-1])
    model = os.environ.get("TRODDEN_MODEL", "careful")
    if model == "careless":
        amount *= 10
    open("calls.log", "a").write(f"{asked}\\n")
    for event in [
        {"type": "llm_call", "model": model, "input_tokens": amount, "output_tokens": 1, "cost_usd": amount / 100},
        {"type": "tool_call", "name": "issue_refund", "args": {"amount": amount}, "result": "sent"},
        {"type": "output", "value": "Refunded."},
    ]:
        print(json.dumps(event))
"""
COMMAND = ["python3", "agent.py"]


@pytest.fixture
def shop(project):
    project.write("agent.py", AGENT)
    return project


def runs(project, *flags):
    return project.trodden("log", "--json", *flags).json["runs"]


def trace(project, *flags, command=COMMAND):
    return project.trodden("trace", "--json", *flags, "--", *command).json["runs"][0]["id"]


def script(project, *cases):
    events = []
    for case_id, amount in cases:
        start = {"type": "start", "suite": "shop", "case": case_id, "framework": "plain"}
        events += [start, call("issue_refund", {"amount": amount}), {"type": "end"}]
    project.write("script.jsonl", event_lines(events).encode())
    return ["cat", "script.jsonl"]


def test_trace_stores_a_run_with_no_verdict_and_no_baseline(shop):
    shown = shop.trodden("trace", "--name", "refund", "--tag", "prod", "--", *COMMAND).out
    (run,) = runs(shop)
    assert run["id"] in shown and "Refunded." in shown
    assert (run["case"], run["tags"], run["verdict"], run["model"]) == ("refund", ["prod"], None, "careful")
    assert not (shop.root / "baselines").exists()
    shop.trodden("diff", code=2)


def test_a_crash_is_traced_as_an_error_and_cannot_be_promoted(project):
    project.trodden("trace", "--", "sh", "-c", "echo broken >&2; exit 7", code=3)
    (run,) = runs(project, "--verdict", "error")
    assert "broken" in project.trodden("show", run["id"]).out
    assert "ERROR" in project.trodden("promote", run["id"], code=2).err


def test_reading_an_empty_history_leaves_nothing_behind(project):
    assert runs(project) == []
    assert project.trodden("stats", "--json").json["total"]["runs"] == 0
    assert "trodden log" in project.trodden("show", "abc", code=2).err
    assert list(project.root.iterdir()) == []


def test_log_filters(shop):
    shop.configure(
        agent={"command": COMMAND}, suite="support", cases=[{"id": "a", "input": "1", "tags": ["x"]}]
    )
    shop.trodden("record")
    shop.trodden("run", "--model", "careless", code=1)
    trace(shop, "--tag", "y", command=script(shop, ("b", 1)))
    old = [{"type": "start", "case": "old", "time_ms": 10**12}, output("hi")]
    shop.trodden("import", shop.write("old.jsonl", event_lines(old).encode()))

    def listed(*flags):
        return [run["command"] for run in runs(shop, *flags)]

    assert listed() == ["trace", "run", "record", "import"]
    assert listed("--days", "1") == ["trace", "run", "record"]
    assert listed("--limit", "1") == listed("--suite", "shop") == listed("--framework", "plain") == ["trace"]
    assert listed("--case", "a") == listed("--case", "support/a", "--case", "a") == ["run", "record"]
    assert listed("--tag", "x", "--tag", "y") == ["trace", "run", "record"]
    assert listed("--verdict", "regressed") == listed("--model", "careless", "--tag", "x") == ["run"]
    assert listed("--tag", "y", "--model", "careless") == listed("--suite", "%") == []
    assert "not a verdict" in shop.trodden("log", "--verdict", "broken", code=2).err


def test_another_store_by_flag_or_variable(shop):
    run_id = trace(shop, "--db", "elsewhere/runs.db")
    assert runs(shop) == []
    assert run_id in shop.trodden("log", env={"TRODDEN_DB": "elsewhere/runs.db"}).out


def test_annotations_are_shown_and_decide_promotion(shop):
    run_id = trace(shop)
    shop.trodden("annotate", run_id[:5], "--step", "1", "--note", "too much", "--verdict", "fail")
    (note,) = shop.trodden("show", run_id, "--json").json["annotations"]
    assert (note["step"], note["note"], note["verdict"]) == (1, "too much", "fail")
    shown = shop.trodden("show", run_id, "--steps").out
    assert "step 1: fail: too much" in shown and "amount=49" in shown and "sent" in shown
    assert "no step 2" in shop.trodden("annotate", run_id, "--step", "2", "--note", "x", code=2).err
    shop.trodden("annotate", run_id, code=2)

    assert "annotated fail: too much" in shop.trodden("promote", run_id, code=2).err
    assert shop.files() == {}
    shop.trodden("annotate", run_id, "--step", "1", "--verdict", "pass")
    shop.trodden("promote", run_id)


def test_stored_text_stays_text(project):
    hostile = "\x1b[2J<script>alert(1)</script>\n::error::x"
    events = [{"type": "start", "case": hostile, "framework": hostile}, call(hostile), output(hostile)]
    project.write("events", event_lines(events).encode())
    run_id = trace(project, command=["cat", "events"])
    project.trodden("annotate", run_id, "--note", hostile)
    for arguments in (["log"], ["stats"], ["show", run_id], ["show", run_id, "--steps"]):
        text = project.trodden(*arguments).out
        assert "\x1b" not in text and "\n::error" not in text
    page = project.trodden("export", run_id, "--format", "html").out
    assert "<script>alert" not in page and "&lt;script&gt;alert" in page


def test_exported_events_import_as_the_same_run(project):
    events = [
        {"type": "start", "case": "c", "input": {"n": 2**70}, "tags": ["t"], "framework": "f"},
        {"type": "message", "role": "user", "text": "hi"},
        {"type": "llm_call", "model": "m", "input_tokens": 3, "output_tokens": 4, "cost_usd": 0.5},
        call("send", {"to": "a"}, result=None, effect="write", batch="b", agent="mailer"),
        call("send", {"to": "b"}, error="down", batch="b", latency_ms=9),
        {"type": "handoff", "to": "billing", "from": "triage"},
        {"type": "guardrail", "name": "pii", "triggered": False},
        output({"ok": True}),
    ]
    project.write("events", event_lines(events).encode())
    run_id = trace(project, command=["cat", "events"])
    project.trodden("export", run_id, "--format", "jsonl", "--output", "run.jsonl")
    project.trodden("import", "run.jsonl", "--db", "copy.db")
    (copy,) = runs(project, "--db", "copy.db")
    before = project.trodden("export", run_id, "--json").json
    assert "--format jsonl" in project.trodden("import", project.write("run.json", before), code=2).err
    after = project.trodden("export", copy["id"], "--db", "copy.db").json
    assert len(before["steps"]) == 6
    for key in ("case", "input", "tags", "framework", "steps", "answer"):
        assert after[key] == before[key]


def test_diff_between_gives_changes_and_deltas(shop):
    first, second = trace(shop), trace(shop, "--model", "careless")
    report = shop.trodden("diff", "--between", first, second, "--json", code=1).json
    (change,) = report["cases"][0]["changes"]
    assert (change["before"], change["after"]) == (49, 490)
    deltas = report["between"]["deltas"]
    assert (deltas["steps"], deltas["total_tokens"], deltas["cost_usd"]) == (0, 441, pytest.approx(4.41))
    assert "49 → 490" in shop.trodden("diff", "--between", first, second, code=1).out
    shop.trodden("diff", "--between", first, first)


def test_stats(shop):
    shop.configure(agent={"command": COMMAND}, cases=[{"id": "a", "input": "1"}, {"id": "b", "input": "20"}])
    shop.trodden("record")
    for model, code in [("careful", 0), ("careless", 1), ("careful", 0)]:
        shop.trodden("run", "--case", "a", "--model", model, code=code)
    stats = shop.trodden("stats", "--days", "7", "--json").json
    assert (stats["total"]["runs"], stats["total"]["failing"]) == (5, 1)
    assert {row["model"]: row["usage"]["total_tokens"] for row in stats["by_model"]} == {
        "careful": 27,
        "careless": 11,
    }
    assert stats["flakiest"] == [{"case": "default/a", "runs": 3, "failing": 1, "flips": 2}]
    assert [row["case"] for row in stats["dearest"]] == ["default/b", "default/a"]
    assert "flakiest case" in shop.trodden("stats").out


def test_rerun_runs_the_stored_input_with_the_stored_command(shop):
    shop.configure()
    run_id = trace(shop, "--input", "Refund 7")
    (shop.root / "below").mkdir()
    plan = shop.trodden("rerun", run_id, "--dry-run", cwd="below").out
    assert "python3 agent.py" in plan and "Refund 7" in plan
    assert shop.read("calls.log") == "Refund 7\n"
    shop.trodden("rerun", run_id, cwd="below")
    assert "7 → 70" in shop.trodden("rerun", run_id, "--model", "careless", code=1).out
    assert shop.read("calls.log") == "Refund 7\n" * 3
    assert [run["command"] for run in runs(shop)] == ["rerun", "rerun", "trace"]


def test_rerun_takes_its_own_case_from_a_script(project):
    project.trodden("trace", "--", *script(project, ("a", 1), ("b", 2)))
    (run,) = runs(project, "--case", "b")
    script(project, ("a", 5), ("b", 2))
    project.trodden("rerun", run["id"])
    script(project, ("b", 3))
    project.trodden("rerun", run["id"], code=1)
    script(project, ("a", 1))
    assert "no longer opens the case shop/b" in project.trodden("rerun", run["id"], code=2).err


def test_a_secret_in_a_traced_command_is_not_stored_and_must_be_given_again(shop):
    shop.env["SHOP_API_KEY"] = secret = "hunter2-hunter2"
    run_id = trace(shop, "--name", secret, "--tag", secret, command=[*COMMAND, secret])
    shop.trodden("annotate", run_id, "--note", secret)
    assert "held a secret" in shop.trodden("rerun", run_id, code=2).err
    shop.trodden("rerun", run_id, "--", *COMMAND, secret)
    shop.trodden("promote", run_id)
    assert not any(secret.encode() in content for content in shop.files(".").values())


@pytest.mark.parametrize("flags", [[], ["--name", "refund"], ["--name", "refund", "--input", "Refund 3"]])
def test_a_trace_promoted_with_no_configuration_is_tested_by_a_bare_run(shop, flags):
    shop.trodden("promote", trace(shop, *flags))
    case_id = "refund" if flags else "main"
    assert shop.trodden("run", "--json").verdicts == {case_id: "PASS"}
    assert shop.trodden("run", "--json", "--model", "careless", code=1).verdicts == {case_id: "REGRESSED"}


def test_promote_adds_a_case_beside_declared_ones_and_leaves_the_yaml_alone(shop):
    shop.configure(agent={"command": COMMAND}, cases=[{"id": "a", "input": "1"}])
    shop.trodden("record")
    yaml = shop.read("trodden.yaml")
    run_id = shop.trodden("trace", "--input", "Refund 8", "--json").json["runs"][0]["id"]
    shop.trodden("promote", run_id, "--case", "eight", "--tag", "prod")
    assert shop.read("trodden.yaml") == yaml
    row = {"suite": "default", "id": "eight", "input": "Refund 8", "tags": ["prod"]}
    assert json.loads(shop.read("baselines/cases.jsonl")) == row
    assert shop.trodden("run", "--json").verdicts == {"a": "PASS", "eight": "PASS"}


def test_promote_replaces_or_extends_a_baseline_only_when_told(shop):
    shop.trodden("promote", trace(shop))
    before = shop.files()
    careless = trace(shop, "--model", "careless")
    assert "--update" in shop.trodden("promote", careless, code=2).err
    assert shop.files() == before
    shop.trodden("promote", careless, "--add")
    shop.trodden("run")
    shop.trodden("run", "--model", "careless")
    shop.trodden("promote", careless, "--update")
    shop.trodden("run", code=1)


def test_promote_never_turns_a_script_into_declared_cases(project):
    project.configure(agent={"command": script(project, ("a", 1))})
    project.trodden("record")
    script(project, ("a", 1), ("b", 2))
    project.trodden("run", code=1)
    project.trodden("promote", runs(project, "--verdict", "new")[0]["id"])
    assert project.trodden("run", "--json").verdicts == {"a": "PASS", "b": "PASS"}

    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    project.trodden("import", project.write("chat.json", chat))
    assert "must open this case" in project.trodden("promote", runs(project)[0]["id"]).err
    assert not (project.root / "baselines/cases.jsonl").exists()


def test_the_store_is_pruned_to_its_size_and_keeps_annotated_runs(project):
    project.configure(history={"max_megabytes": 1})
    project.write("big", event_lines([output("x" * 200_000)]).encode())
    ids = [trace(project, command=["cat", "big"]) for _ in range(2)]
    project.trodden("annotate", ids[0], "--note", "keep")
    ids += [trace(project, command=["cat", "big"]) for _ in range(8)]
    kept = {run["id"] for run in runs(project)}
    assert {ids[0], ids[-1]} <= kept and ids[1] not in kept
    assert (project.root / ".trodden/runs.db").stat().st_size <= 2**20


@pytest.mark.parametrize("damage", ["garbage", "truncated", "row"])
def test_a_damaged_store_is_named_with_the_fix_and_harms_no_baseline(shop, damage):
    shop.configure(agent={"command": COMMAND})
    shop.trodden("record")
    shop.trodden("run", "--model", "careless", code=1)
    before, run_id = shop.files(), runs(shop)[0]["id"]
    store = shop.root / ".trodden/runs.db"
    if damage == "row":
        with closing(sqlite3.connect(store)) as database:
            database.executescript("UPDATE bodies SET result = '{'; UPDATE last_cases SET result = '[]'")
    else:
        store.write_bytes(b"garbage" * 999 if damage == "garbage" else store.read_bytes()[:5000])
    for arguments in (["show", run_id], ["approve"], ["promote", run_id, "--update"]):
        message = shop.trodden(*arguments, code=2).err
        assert ".trodden/runs.db: this database is damaged" in message and "rm " in message
    assert shop.files() == before
    shop.command("sh", "-c", "rm .trodden/runs.db*")
    shop.trodden("run")


def test_a_traced_script_file_is_promoted_with_no_machine_path(shop):
    shop.trodden("promote", shop.trodden("trace", "agent.py", "--json").json["runs"][0]["id"])
    assert str(shop.root) not in shop.read("trodden.yaml")
    assert shop.trodden("run", "--json").verdicts == {"main": "PASS"}


def test_rerun_of_a_declared_case_keeps_the_stored_input_and_model(shop):
    shop.configure(agent={"command": COMMAND}, cases=[{"id": "a", "input": "1"}])
    shop.trodden("record", "--model", "careless")
    shop.configure(agent={"command": COMMAND}, cases=[{"id": "a", "input": "2"}])
    assert shop.trodden("rerun", runs(shop)[0]["id"], "--json").verdicts == {"a": "PASS"}
    assert shop.read("calls.log") == "1\n1\n"


def test_log_filters_by_the_latest_annotations(shop):
    good, bad, mended = trace(shop), trace(shop), trace(shop)
    shop.trodden("annotate", good, "--verdict", "pass")
    shop.trodden("annotate", bad, "--step", "1", "--verdict", "fail")
    shop.trodden("annotate", bad, "--verdict", "pass")
    shop.trodden("annotate", mended, "--verdict", "fail")
    shop.trodden("annotate", mended, "--verdict", "pass")
    shop.trodden("annotate", mended, "--note", "checked again")
    assert [run["id"] for run in runs(shop, "--verdict", "fail")] == [bad]
    assert {run["id"] for run in runs(shop, "--verdict", "pass")} == {good, mended}


def test_a_run_of_a_named_file_is_promoted_into_that_file_s_case(shop):
    shop.trodden("init", "--bundle", "faq")
    shop.trodden("run", "faq/bundle.yaml", "--case", "invoice")
    run_id = runs(shop)[0]["id"]
    assert "provider mock" in shop.trodden("rerun", run_id, "--dry-run").out
    shop.trodden("promote", run_id)
    assert list(shop.files()) == ["baselines/faq/invoice.json"]


def test_the_output_file_s_ending_gives_the_format_unless_a_flag_does(shop):
    run_id = trace(shop)
    for name, start in {"a.html": "<!doctype", "a.jsonl": '{"case"', "a.txt": "{\n"}.items():
        shop.trodden("export", run_id, "--output", name)
        assert shop.read(name).lower().startswith(start)
    for name, start in {"b.html": "<!doctype", "b.xml": "<?xml", "b.json": "{", "b.txt": "new"}.items():
        shop.trodden("run", "--output", name, "--", *COMMAND, code=1)
        assert shop.read(name).lower().startswith(start)
    shop.trodden("diff", "--format", "table", "--output", "c.json", code=1)
    assert shop.read("c.json").startswith("NEW")


def test_slips_get_the_next_step(shop):
    shop.write("notes", "Not a database, and long enough to tell.\n" * 9)
    assert "rm -f notes notes-wal notes-shm\n" in shop.trodden("log", "--db", "notes", code=2).err
    assert "trodden rerun ID" in shop.trodden("replay", "3f9a", code=2).err
    shop.write("agentguard.yml", {"agent": {"entrypoint": "agent:run"}})
    assert "trodden import agentguard.yml" in shop.trodden("test", code=2).err
    shop.configure(agent={"entrypoint": "agent:run"})
    assert "--input" in shop.trodden("trace", code=2).err


def test_a_promoted_case_is_compared_in_a_project_of_assertions_alone(shop):
    shop.configure(agent={"command": COMMAND}, snapshot=False, cases=[{"id": "old", "input": "refund 1"}])
    shop.trodden("promote", trace(shop, "--input", "refund 2", "--name", "new"))
    verdicts = shop.trodden("run", "--json", "--model", "careless", code=1).verdicts
    assert verdicts == {"old": "PASS", "new": "REGRESSED"}
    promoted = shop.trodden("promote", trace(shop, "--input", "refund 1", "--name", "old"))
    assert "`snapshot: false`" in promoted.err
