"""`mock_mode: recorded`, from the first recording to an approval, with the Python package."""

import pytest
from harness import ROOT

TOOLS = """
    import os, trodden

    def ran(name):
        open("ran", "a").write(name + "\\n")

    @trodden.tool
    def get_order(order):
        ran("get_order")
        return {"total": int(order) * 10}

    @trodden.tool
    def get_rate():
        ran("get_rate")
        return os.environ["ORDER"]

    @trodden.tool
    def issue_refund(order, amount):
        ran("issue_refund")
        return "sent"

    def refund(order):
        os.environ["ORDER"] = order
        try:
            if os.environ.get("RATE"):
                get_rate()
            issue_refund(order, get_order(order)["total"] + int(os.environ.get("EXTRA", 0)))
        except trodden.MockNotFoundError:
            pass
        return "Done."

    def run(request):
        return refund(request.input)

    if __name__ == "__main__":
        for order in "12":
            trodden.record("default")(refund)(order)
"""
DECLARED = {"agent": {"entrypoint": "shop:run"}, "cases": [{"id": n, "input": n} for n in "12"], "jobs": 1}
SCRIPT = {"agent": {"command": ["python3", "shop.py"]}}


@pytest.fixture
def shop(project):
    project.env["PYTHONPATH"] = str(ROOT / "src/sdk/python")
    project.write("shop.py", TOOLS)
    return project


def tools_run(project, *arguments, **options):
    project.write("ran", "")
    project.trodden(*arguments, **options)
    return project.read("ran").split()


@pytest.mark.parametrize("settings", [DECLARED, SCRIPT], ids=["declared", "script"])
def test_tools_run_only_with_real_tools_and_a_refused_call_is_never_a_baseline(shop, settings):
    shop.configure(mock_mode="recorded", **settings)
    assert "--real-tools" in shop.trodden("record", code=1).out
    assert shop.files() == {}
    assert tools_run(shop, "record", "--real-tools") == ["get_order", "issue_refund"] * 2
    assert tools_run(shop, "run") == []

    before, changed = shop.files(), {"EXTRA": "1"}
    assert tools_run(shop, "run", env=changed, code=1) == []
    assert "--real-tools" in shop.trodden("approve").out
    run_id = shop.trodden("log", "--json").json["runs"][0]["id"]
    shop.trodden("promote", run_id, "--update", code=2)
    shop.trodden("run", "--update-baseline", env=changed, code=1)
    assert shop.files() == before

    shop.trodden("run", "--real-tools", env=changed, code=1)
    shop.trodden("approve")
    assert tools_run(shop, "run", env=changed) == []


def test_a_refusal_that_the_agent_catches_fails_without_a_snapshot(shop):
    shop.configure(mock_mode="recorded", snapshot=False, **DECLARED)
    shop.trodden("record", "--real-tools")
    shop.trodden("run")
    assert shop.trodden("run", "--json", env={"EXTRA": "1"}, code=1).verdicts == {
        "1": "FAILED",
        "2": "FAILED",
    }


def test_a_script_is_offered_no_result_that_its_cases_disagree_on(shop):
    shop.configure(mock_mode="recorded", **SCRIPT)
    shop.trodden("record", "--real-tools", env={"RATE": "1"})
    assert tools_run(shop, "run", env={"RATE": "1"}) == ["get_rate"] * 2


def test_a_script_knows_which_tools_are_declared_reads(shop):
    shop.configure(mock_mode="required", tools={"get_order": {"effect": "read"}}, **SCRIPT)
    assert tools_run(shop, "run", code=1) == ["get_order"] * 2


# A script that ends never reaches its other cases, which is an error of its own.
@pytest.mark.parametrize(("settings", "code"), [(DECLARED, 1), (SCRIPT, 3)], ids=["declared", "script"])
def test_a_refusal_that_ends_the_agent_shows_the_changed_call(shop, settings, code):
    shop.write("shop.py", TOOLS.replace("except trodden.MockNotFoundError", "except KeyError"))
    shop.configure(mock_mode="recorded", **settings)
    shop.trodden("record", "--real-tools")
    before = shop.files()
    assert "amount: 10 → 11" in shop.trodden("run", env={"EXTRA": "1"}, code=code).out
    shop.trodden("approve")
    assert shop.files() == before


@pytest.mark.parametrize(
    ("fields", "after", "verdict"),
    [
        ({"refused": True, "error": "nein"}, [], "FAILED"),
        ({"refused": True, "error": "nein"}, [{"type": "llm_call", "model": "m"}], "ERROR"),
        ({"error": "refund was not run: no mock matches this call"}, [], "ERROR"),
    ],
)
def test_a_field_and_no_wording_says_that_a_crash_came_from_a_refusal(project, fields, after, verdict):
    project.script("a", {"type": "tool_call", "name": "refund"} | fields, *after)
    project.configure(
        agent={"command": "cat events/a; exit 1"}, mock_mode="recorded", cases=[{"id": "a", "input": ""}]
    )
    assert project.trodden("run", "--json", code=None).verdicts == {"a": verdict}
