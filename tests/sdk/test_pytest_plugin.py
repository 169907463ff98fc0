"""The trodden fixture, in a user's own pytest run."""

import pytest

ORDERS = """
import pytest
from agent import agent

@pytest.mark.parametrize("order", ["1", "2", "a/b"])
def test_refund(trodden, order):
    trodden.snapshot(agent(f"Refund order {order}"), inputs=order)

class TestTwice:
    @pytest.mark.trodden(suite="named", case="both")
    def test_refund(self, trodden):
        trodden.snapshot(agent("Refund order 7"))
        trodden.snapshot(agent("Refund order 8"))
"""


@pytest.fixture
def run_pytest(project, samples):
    project.write("agent.py", samples["plain"])

    def run(*arguments, **options):
        return project.command(
            "python3", "-m", "pytest", "-p", "trodden.pytest_plugin", *arguments, **options
        ).out

    return run


def test_the_sample_needs_a_baseline_and_then_catches_a_regression(project, samples, run_pytest):
    project.write("test_support.py", samples["pytest"])
    assert "pytest --trodden-update 'test_support.py::test_refund'" in run_pytest(code=1)
    assert project.files() == {}
    run_pytest("--trodden-update")
    assert "baselines/test_support/test_refund.json" in project.files()
    run_pytest()
    project.write("agent.py", samples["plain"].replace("49", "490"))
    failure = run_pytest(code=1)
    assert "REGRESSED" in failure
    assert "49 → 490" in failure


def test_selected_and_parallel_tests_touch_only_their_own_baselines(project, samples, run_pytest):
    project.write("test_orders.py", ORDERS)
    run_pytest("--trodden-update", "-n", "2")
    recorded = project.files()
    assert '"8"' in project.read("baselines/named/both.2.json")
    assert '"7"' not in project.read("baselines/named/both.2.json")
    assert "4 passed" in run_pytest("-n", "2")
    assert "1 passed" in run_pytest("-k", "Twice")
    project.write("agent.py", samples["plain"].replace("49", "490"))
    run_pytest("--trodden-update", "-k", "Twice")
    changed = {name for name, content in project.files().items() if content != recorded[name]}
    assert {name.rpartition("/")[0] for name in changed} == {"baselines/named"}
    assert "3 failed, 1 passed" in run_pytest(code=1)


def test_the_nearest_configuration_is_honoured(project, samples, run_pytest):
    project.write("support/test_support.py", samples["pytest"])
    project.write(
        "support/trodden.yaml", {"baselines": "golden", "tools": {"issue_refund": {"ignore": ["amount"]}}}
    )
    run_pytest("--trodden-update")
    assert project.files("support/golden")
    project.write("agent.py", samples["plain"].replace("49", "490"))
    run_pytest()


def test_a_disabled_snapshot_is_skipped_and_not_passed(project, samples, run_pytest):
    project.write("test_support.py", samples["pytest"])
    assert "1 skipped" in run_pytest(env={"TRODDEN_DISABLED": "1"})


@pytest.mark.parametrize("flags", [[], ["-n", "2"]], ids=["serial", "xdist"])
def test_diff_and_approve_see_every_test_of_the_last_pytest_run(project, samples, run_pytest, flags):
    project.write("test_orders.py", ORDERS)
    run_pytest("--trodden-update", "-k", "not Twice")
    project.write("agent.py", samples["plain"].replace("49", "490"))
    run_pytest("-k", "not Twice", *flags, code=1)
    assert list(project.trodden("diff", "--json", code=1).verdicts.values()) == ["REGRESSED"] * 3
    project.trodden("approve")
    run_pytest("-k", "not Twice")


FIXTURES = """
import pytest
from agent import agent

@pytest.fixture
def own(): return agent("Refund order 1")

@pytest.fixture(scope="module")
def shared(): return agent("Refund order 2")

def test_without_a_snapshot(shared): pass
def test_own(own, trodden): trodden.snapshot(own)
def test_shared(shared, trodden): trodden.snapshot(shared)
def test_both(trodden, own, shared): trodden.snapshot(shared)
def test_asked_for(trodden, request): trodden.snapshot(request.getfixturevalue("shared"))
def test_neither(trodden): trodden.snapshot("hello")
"""


def test_steps_in_fixtures_belong_to_each_test_that_uses_them(project, samples, run_pytest):
    project.write("test_fixtures.py", FIXTURES)
    run_pytest("--trodden-update")
    assert project.read("baselines/test_fixtures/test_both.json").count("issue_refund") == 2
    for selection in ("test_both", "test_asked_for"):
        run_pytest("-k", selection, "-W", "error")
    project.write("agent.py", samples["plain"].replace("49", "490"))
    assert "4 failed, 2 passed" in run_pytest(code=1)


def test_steps_that_no_snapshot_covers_do_not_pass_in_silence(project, run_pytest):
    tests = """
        import pytest
        from agent import agent

        @pytest.fixture
        def tidied():
            yield
            agent("Refund order 1")

        def test_after(trodden):
            trodden.snapshot("hello")
            agent("Refund order 1")
        def test_forgotten(trodden): agent("Refund order 1")
        def test_broken(trodden): assert not agent("Refund order 1")
        def test_teardown(tidied, trodden): trodden.snapshot("hello")
    """
    project.write("test_late.py", tests)
    out = run_pytest("--trodden-update", code=1)
    assert "3 failed, 1 passed, 1 warning" in out
    assert "no snapshot covers the last steps of this test: issue_refund" in out
    assert "no snapshot covers these steps: issue_refund" in out
