"""What the comparison learns and prints, through stored baselines and the real clock."""

import pytest
import yaml
from harness import call, output

CASES = [{"id": "a", "input": "Refund my order"}]


def test_fresh_ids_and_the_time_of_the_run_are_no_change(project):
    project.write(
        "agent.py",
        """
        import datetime, json, time, uuid

        ticket = str(uuid.uuid4())
        times = {"local": str(datetime.datetime.now()), "epoch": time.time()}
        print(json.dumps({"type": "tool_call", "name": "create_ticket", "args": times, "result": {"id": ticket}}))
        print(json.dumps({"type": "tool_call", "name": "assign_ticket", "args": {"ticket": ticket}}))
        print(json.dumps({"type": "output", "value": f"Your ticket is {ticket}."}))
        """,
    )
    project.trodden("record", "agent.py", env={"TZ": "EAST-9"})
    assert project.trodden("run", "agent.py", "--json", env={"TZ": "WEST5"}).verdicts == {"main": "PASS"}


def test_each_recorded_wording_passes(project):
    project.configure(cases=CASES)
    refund = call("issue_refund", {"amount": 49})
    wordings = [
        (refund, output("I refunded $49.")),
        (refund, output("$49 was refunded.")),
        ({"type": "llm_call"}, refund, output("I refunded $49.")),
    ]
    for run, events in enumerate(wordings):
        project.script("a", *events, run=run)
    project.trodden("record", "--runs", "3")
    assert project.trodden("run", "--runs", "3", "--strict", "--json").verdicts == {"a": "PASS"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"key": "a1"}, {"key": "b2"}),
        ({"items": [{"unit price": 1}]}, {"items": [{"unit price": 2}]}),
        ({"no": 1}, {"no": 2}),
        ({"line": "Your parcel left."}, {"line": "The parcel left."}),
        ({"cc": ["a", "b"]}, {"cc": ["b", "a"]}),
        ({}, {"priority": "007"}),
    ],
)
def test_the_printed_rule_frees_its_change(project, before, after):
    project.configure(cases=CASES)
    project.script("a", call("mail:send", before))
    project.trodden("record")
    project.script("a", call("mail:send", after))
    (change,) = project.trodden("run", "--json", code=1).case("a")["changes"]
    project.configure(cases=CASES, **yaml.safe_load(change["rule"]))
    project.trodden("run")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            call("verify_identity", result="{'verified': True}"),
            call("verify_identity", result="{'verified': False}"),
        ),
        (
            {"type": "tool_call", "name": "charge_card", "arguments": '{"amount": 49}'},
            {"type": "tool_call", "name": "charge_card", "arguments": '{"amount": 490}'},
        ),
    ],
)
def test_a_framework_s_own_spelling_hides_no_regression(project, before, after):
    project.configure(cases=[{"id": "a", "input": "Refund"}])
    project.script("a", before, call("issue_refund"), output("Done."))
    project.trodden("record")
    project.script("a", after, call("issue_refund"), output("Done."))
    assert project.trodden("run", "--json", code=1).verdicts == {"a": "REGRESSED"}


@pytest.mark.parametrize(
    "rule",
    [
        {"defaults": {"$.items[*].count": 1}},
        {"defaults": {"items[*].count": 1}},
        {"ignore": ["items[0].count"]},
    ],
)
def test_rules_reach_nested_arguments_however_the_path_is_spelled(project, rule):
    project.configure(cases=[{"id": "a", "input": "a"}], tools={"order": rule})
    project.script("a", call("order", {"items": [{"sku": "x", "count": 1}]}))
    project.trodden("record")
    project.script("a", call("order", {"items": [{"sku": "x"}]}))
    project.trodden("run", "--strict")
    project.script("a", call("order", {"items": [{"sku": "y"}]}))
    project.trodden("run", code=1)


def test_a_default_needs_a_name_to_fill_in(project):
    project.configure(tools={"order": {"defaults": {"$.items[0]": 1}}})
    assert "must end in a name" in project.trodden("validate", code=2).err


def test_the_pattern_of_a_freed_path_is_stored_and_named(project):
    project.configure(cases=CASES)
    for run, folder in enumerate(["a1f3", "bb72", "9c0d"]):
        project.script("a", call("save", {"path": f"/tmp/job-{folder}/report.pdf"}), run=run)
    assert "now fits /tmp/*/report.pdf" in project.trodden("record", "--runs", 3).out
    for path, code in [("/tmp/job-77ee/report.pdf", 0), ("/tmp/job-77ee/other.pdf", 1)]:
        project.script("a", call("save", {"path": path}), run=0)
        project.trodden("run", code=code)


def test_an_output_that_the_user_answers_is_the_reply_of_its_turn(project):
    def talk(price):
        asked = [{"type": "message", "role": "user", "text": text} for text in ("Price?", "Thanks")]
        project.script("a", asked[0], output(f"It is ${price}."), asked[1], output("Welcome."))

    project.configure(cases=CASES)
    talk(49)
    project.trodden("record")
    talk(490)
    (change,) = project.trodden("run", "--json", code=1).case("a")["changes"]
    assert change["kind"] == "reply_changed"


def test_a_write_that_the_model_asks_for_and_nothing_answers_is_dropped(project):
    def run(name, *arguments, code=0, **ending):
        project.script(name, {"type": "llm_call"}, call(name, {"order": 7}, **ending), output("Done."))
        return project.trodden(*arguments, "--case", name, "--json", code=code).case(name)

    project.configure(cases=[{"id": name, "input": ""} for name in ("issue_refund", "get_order")])
    run("issue_refund", "record", result="ok")
    assert [change["kind"] for change in run("issue_refund", "run", code=1)["changes"]] == ["write_dropped"]
    run("get_order", "record", result="ok")
    assert run("get_order", "run")["verdict"] == "PASS"


def test_a_read_that_was_approved_onto_one_recording_may_vanish_again(project):
    refund = [call("issue_refund", {"order": 7}), output("Done.")]
    project.configure(cases=CASES)
    project.script("a", *refund)
    project.trodden("record")
    project.script("a", call("get_weather", result="sunny"), *refund)
    project.trodden("run")
    project.trodden("approve", "--only", "expected")
    project.script("a", *refund)
    assert project.trodden("run", "--json").verdicts == {"a": "DRIFTED"}


def test_prose_in_a_write_is_judged_as_text_unless_a_rule_pins_it(project):
    project.configure(cases=CASES)
    project.script("a", call("send_email", {"body": "Your parcel arrives on Friday."}))
    project.trodden("record")
    project.script("a", call("send_email", {"body": "Expect your parcel on Friday."}))
    assert project.trodden("run", "--json").verdicts == {"a": "DRIFTED"}
    project.configure(cases=CASES, tools={"send_email": {"exact": ["body"]}})
    assert project.trodden("run", "--json", code=1).verdicts == {"a": "REGRESSED"}
    assert "exact" in project.trodden("tools").out


def test_record_says_when_more_recordings_would_help(project):
    project.configure(cases=CASES)
    look_up = call("get_tier", {}, result={"tier": "gold"})
    project.script("a", look_up, call("issue_refund", {"request_id": "9f2c1a77"}))
    assert (
        "--runs 3 would show whether `request_id` of issue_refund is new in each run, "
        "and whether get_tier must come before a write"
    ) in project.trodden("record").out
    assert "would show" not in project.trodden("record", "--update", "--runs", "3").out


def test_a_reply_that_the_token_limit_cut_off_regresses(project):
    project.configure(cases=CASES)
    project.script("a", {"type": "llm_call"}, output("It is approved. Expect it soon."))
    project.trodden("record")
    project.script("a", {"type": "llm_call", "finish_reason": "max_tokens"}, output("It is approved."))
    (change,) = project.trodden("run", "--json", code=1).case("a")["changes"]
    assert change["detail"] == "the model was cut off at its token limit"
