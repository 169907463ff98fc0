"""What only Python's workers do."""

import pytest


def test_the_samples_catch_a_changed_amount(project, samples):
    project.write("trodden.yaml", samples["entrypoint.yaml"])
    project.write("agent.py", samples["entrypoint"])
    project.trodden("record")
    project.write("agent.py", samples["entrypoint"].replace("49", "490"))
    assert project.trodden("run", "--json", code=1).verdicts == {"refund": "REGRESSED"}


def test_the_mock_sample_answers_in_place_of_the_tool(project, samples):
    project.write("trodden.yaml", samples["mocks.yaml"])
    project.write("agent.py", samples["plain"])
    project.trodden("record")
    assert b"refunded by a mock" in b"".join(project.files().values())


def test_an_agent_result_gives_steps_and_usage(project):
    project.write(
        "shop/agent.py",
        """
        import sys
        from trodden import AgentResult, TraceEvent, Usage
        def run(request):
            assert sys.stdin.read() == ""
            trace = [
                TraceEvent("agent_start", "triage"),
                TraceEvent("model_call", "gpt-4o"),
                TraceEvent("routing_decision", "billing"),
                TraceEvent("tool_call", "refund", input={"order": request.input}),
                TraceEvent("tool_result", "refund", output={"ok": True}),
            ]
            return AgentResult({"case": request.case_id}, trace, Usage(total_tokens=512, cost_usd=0.25))
        """,
    )
    checks = {
        "trace": {"must_call": [{"tool": "refund"}], "must_route_to": "billing"},
        "budgets": {"max_total_tokens": 512, "max_cost_usd": 0.25},
        "output": {"jsonpath": [{"path": "$.case", "equals": "a"}]},
    }
    project.configure(
        agent={"entrypoint": "shop.agent:run"},
        snapshot=False,
        cases=[{"id": "a", "input": 1, "assert": checks}],
    )
    usage = project.trodden("run", "--json").case("a")["usage"]
    assert (usage["total_tokens"], usage["cost_usd"]) == (512, 0.25)


@pytest.mark.parametrize(
    ("result", "verdict"), [("request.mocks['refund']['output']", "PASS"), ("'re_1'", "FAILED")]
)
def test_a_traced_call_must_have_the_result_of_its_mock(project, result, verdict):
    project.write(
        "agent.py",
        f"""
        from trodden import AgentResult, TraceEvent
        def run(request):
            return AgentResult("Done.", [TraceEvent("tool_call", "refund", output={result})])
        """,
    )
    case = {"id": "a", "input": 1, "mocks": {"refund": {"output": "mocked"}}, "mock_mode": "required"}
    project.configure(agent={"entrypoint": "agent:run"}, snapshot=False, cases=[case])
    assert project.trodden("run", "--json", code=None).verdicts == {"a": verdict}


def test_async_cases_share_one_event_loop(project):
    project.write(
        "agent.py",
        """
        import asyncio
        loops = set()
        async def run(request):
            loops.add(asyncio.get_running_loop())
            return f"{len(loops)} loop"
        """,
    )
    cases = [{"id": name, "input": name, "assert": {"output": {"equals": "1 loop"}}} for name in "ab"]
    project.configure(agent={"entrypoint": "agent:run"}, jobs=1, snapshot=False, cases=cases)
    assert project.trodden("run", "--json").verdicts == {"a": "PASS", "b": "PASS"}


def test_a_mistyped_entrypoint_is_named(project):
    project.write("agent.py", "def run(request): return 1")
    project.configure(agent={"entrypoint": "agent:rnu"}, cases=[{"id": "a", "input": 1}])
    assert "rnu" in project.trodden("run", code=3).out


def test_python_m_trodden_gives_workers_its_own_interpreter(project):
    project.write("agent.py", "def run(request): return 'hello'")
    project.write("bin/python3", "#!/bin/sh\nexit 9\n")
    project.configure(agent={"entrypoint": "agent:run"}, cases=[{"id": "a", "input": 1}])
    path = {"PATH": f"{project.root}/bin:{project.env['PATH']}"}
    project.trodden("record", env=path, code=3)
    project.command("python", "-m", "trodden", "record", env=path)
    assert "hello" in project.read("baselines/default/a.json")
