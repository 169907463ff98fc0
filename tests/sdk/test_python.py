"""The Python package's cases, tools and values."""

import json

import pytest
from reported import by_input, changes_of, events_of, of_type


def test_every_python_and_node_sample_is_at_most_ten_lines(samples):
    assert len(samples) > 10
    assert [name for name, code in samples.items() if len(code.splitlines()) > 10] == []


def test_the_first_sample_catches_a_changed_amount(project, samples):
    project.write("agent.py", samples["plain"])
    project.trodden("record", "agent.py")
    project.trodden("run", "agent.py", "--strict")
    project.write("agent.py", samples["plain"].replace("49", "490"))
    (case,) = project.trodden("run", "agent.py", "--json", code=1).json["cases"]
    assert (case["suite"], case["verdict"]) == ("support", "REGRESSED")
    assert [(c["path"], c["before"], c["after"]) for c in case["changes"]] == [("$.amount", 49, 490)]


def test_overlapping_calls_tasks_and_threads_stay_apart(project):
    program = """
        import asyncio, threading, trodden
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(2)
        everyone = threading.Barrier(4)

        @trodden.tool
        def save(owner): pass

        @trodden.record("threads")
        def threaded(name):
            everyone.wait()
            child = threading.Thread(target=save, args=[name])
            child.start()
            child.join()
            list(pool.map(save, [name] * 2))
            everyone.wait()
            return name

        @trodden.record("tasks")
        async def awaited(name):
            async def child():
                await asyncio.sleep(0)
                save(name)
            await asyncio.gather(child(), asyncio.to_thread(save, name))
            await asyncio.get_running_loop().run_in_executor(pool, save, name)
            return name

        async def main():
            await asyncio.gather(*map(awaited, "wxyz"))

        list(ThreadPoolExecutor(4).map(threaded, "abcd"))
        asyncio.run(main())
    """
    cases = by_input(events_of(project, program))
    assert sorted(cases) == list("abcdwxyz")
    for name, events in cases.items():
        assert of_type(events, "tool_call", "args") == [{"owner": name}] * 3
        assert of_type(events, "output", "value") == [name]
    project.trodden("record", "agent.py")
    assert project.trodden("run", "agent.py", "--json").json["summary"]["passed"] == 8


def test_a_call_from_an_older_thread_joins_the_only_case_and_fails_several(project):
    program = """
        import asyncio, queue, threading, trodden
        work = queue.Queue()
        def serve():
            while True:
                trodden.tool_call("save", {"owner": work.get()})
                work.task_done()
        threading.Thread(target=serve, daemon=True).start()

        @trodden.record
        async def agent(name):
            await asyncio.sleep(0)
            work.put(name)
            work.join()

        async def main():
            await agent("alone")
            await asyncio.gather(agent("a"), agent("b"))
        asyncio.run(main())
    """
    cases = by_input(events_of(project, program))
    assert of_type(cases["alone"], "tool_call", "args") == [{"owner": "alone"}]
    assert all("cannot be tied to one" in of_type(cases[name], "error", "message")[0] for name in "ab")


def test_a_queue_thread_that_began_in_one_case_does_not_take_anothers_calls_in_silence(project):
    program = """
        import asyncio, contextvars, os, queue, threading, trodden
        work = queue.Queue()
        def serve():
            while True:
                work.get()()
                work.task_done()

        @trodden.record
        async def agent(name):
            if name == "a":
                threading.Thread(target=serve, daemon=True).start()
            await asyncio.sleep(0)
            context, save = contextvars.copy_context(), lambda: trodden.tool_call("save", {"owner": name})
            work.put((lambda: context.run(save)) if "CARRIED" in os.environ else save)
            work.join()
            await asyncio.sleep(0)

        async def main():
            await asyncio.gather(agent("a"), agent("b"))
        asyncio.run(main())
    """
    assert "cannot be tied to one" in of_type(events_of(project, program), "error", "message")[0]
    project.write("events.jsonl", "")
    for name, events in by_input(events_of(project, program, CARRIED="1")).items():
        assert [event.get("args") for event in events] == [{"owner": name}]


def test_a_case_function_that_raises_fails_the_case_and_not_the_agent(project):
    program = """
        import trodden
        assert trodden.record("s", case=lambda question: question["id"])(lambda question: 7)({"text": "q"}) == 7
    """
    (events,) = by_input(events_of(project, program)).values()
    assert of_type(events, "error", "message") == ["trodden could not name this case: KeyError: 'id'"]


def test_an_amount_is_compared_wherever_it_is_kept(project):
    program = """
        import collections, os, trodden, types
        AMOUNT = int(os.environ.get("AMOUNT", 49))
        @trodden.tool
        def save(value=AMOUNT, note=None, log=print): pass
        class Named:
            def __init__(self): self.id, self.amount = 7, AMOUNT
            def __str__(self): return f"Order {self.id}"
        class Guarded:
            def __init__(self): self.id, self.__amount = 7, AMOUNT
            @property
            def amount(self): os._exit(self.__amount)
        class Slotted:
            __slots__ = ("_cents",)
            def __init__(self): self._cents = AMOUNT
            def _read(self): return self._cents
            amount = property(lambda self: self._read())
        class Inherited(Slotted):
            __slots__ = ()
            def __repr__(self): return "<Money>"
        class OnlyInText:
            def __init__(self): self.id, self._amount = 7, AMOUNT
            def __str__(self): return str(self._amount)
        bag = types.SimpleNamespace(amount=AMOUNT, tags=set("abcdefgh"))
        values = [Named(), Guarded(), Slotted(), Inherited(), OnlyInText(), bag, collections.UserString(AMOUNT)]
        for number, args in enumerate([[], *([value] for value in values)]):
            with trodden.Recorder(case=str(number)): save(*args)
    """
    project.write("agent.py", program)
    project.trodden("record", "agent.py", env={"PYTHONHASHSEED": "1"})
    project.trodden("run", "agent.py", "--strict", env={"PYTHONHASHSEED": "2"})
    assert changes_of(project, "agent.py", AMOUNT="490") == [[("argument_changed", "save")]] * 8


def test_an_object_that_leads_to_a_large_graph_is_its_text(project):
    program = """
        import trodden
        class Row:
            def __repr__(self): return "<Row>"
        rows = [Row() for _ in range(30)]
        for row in rows: row.related = list(rows)
        trodden.emit("output", value=rows[0])
    """
    assert events_of(project, program)[0]["value"] == "<Row>"


def test_a_mock_matches_a_call_with_or_without_its_defaults(project):
    mocks = [
        {"args_equals": {"order": 1}, "output": "a"},
        {"match_args": {"order": 2, "amount": 49}, "output": "b"},
    ]
    project.write("request.json", {"mocks": {"refund": mocks}})
    program = """
        import trodden
        @trodden.tool
        def refund(order, amount=49): return "real"
        refund(1), refund(2)
    """
    events = events_of(project, program, TRODDEN_REQUEST="request.json")
    assert of_type(events, "tool_result", "result") == ["a", "b"]


def test_the_input_is_the_same_however_it_is_passed(project):
    program = """
        import trodden
        class Agent:
            @trodden.record("s", omit=["db"], tags=["smoke"], case=lambda self, question, **_: question)
            def ask(self, question, tone="kind", db=None, **extra): return 1
        Agent().ask("a")
        Agent().ask(question="a", db=object())
        Agent().ask("a", tone="curt", user=7)
    """
    events = events_of(project, program)
    assert of_type(events, "start", "input") == ["a", "a", {"question": "a", "tone": "curt", "user": 7}]
    assert of_type(events, "start", "case") == ["a"] * 3
    assert of_type(events, "start", "tags") == [["smoke"]] * 3


def test_an_exception_fails_its_case_alone_and_still_reaches_the_caller(project):
    project.write(
        "agent.py",
        """
        import trodden
        @trodden.record("s", case=str)
        def agent(number): return 6 // number
        try:
            agent(0)
        except ZeroDivisionError:
            agent(2)
        """,
    )
    result = project.trodden("run", "agent.py", "--json", code=3)
    assert result.verdicts == {"0": "ERROR", "2": "NEW"}
    assert "ZeroDivisionError" in json.dumps(result.case("0")["error"])


def test_an_inner_case_adds_its_steps_to_the_outer_one(project):
    program = """
        import trodden
        @trodden.record("inner")
        def inner(): trodden.tool_call("save", {}, result=None); return "inner"
        @trodden.record_if(False, "never")
        def unrecorded(): return "x"
        unrecorded()
        with trodden.Recorder("outer", input="q") as run:
            step = run.step("llm_call", model="m")
            step.finish(input_tokens=3)
            inner()
            trodden.emit("route", to="billing")
            run.step("reasoning", text="never finished")
            run.output("outer")
    """
    events = events_of(project, program)
    kinds = ["start", "llm_call", "tool_call", "route", "reasoning", "output", "end"]
    assert [event["type"] for event in events] == kinds
    assert of_type(events, "tool_call", "result") == [None]
    assert (events[1]["model"], events[1]["input_tokens"], events[-2]["value"]) == ("m", 3, "outer")


def test_generators_are_cases_that_can_be_read_in_turns(project):
    program = """
        import asyncio, trodden
        @trodden.record
        def words(name):
            for word in ("hello ", name):
                trodden.tool_call("save", {"owner": name})
                yield word
        @trodden.record
        async def numbers(name):
            yield 1
            yield 2
        async def read(): return [number async for number in numbers("n")]
        assert list(zip(words("a"), words("b"), strict=True))[1] == ("a", "b")
        assert asyncio.run(read()) == [1, 2]
        list(trodden.record(lambda name: iter([name]))("lazy"))
    """
    cases = by_input(events_of(project, program))
    for name in "ab":
        assert of_type(cases[name], "tool_call", "args") == [{"owner": name}] * 2
        assert of_type(cases[name], "output", "value") == [f"hello {name}"]
    assert of_type(cases["n"], "output", "value") == [[1, 2]]
    assert "unfinished" in of_type(cases["lazy"], "error", "message")[0]


def test_a_tool_reports_its_arguments_as_they_were_passed_and_how_it_ended(project):
    program = """
        import asyncio, contextlib, trodden
        @trodden.tool(name="orders.pop", effect="write", omit=["db"])
        def pop(db, items, count=1): return items.pop()
        @trodden.tool
        async def fail(): raise KeyError("gone")
        assert pop(object(), [1, 2]) == 2
        with contextlib.suppress(KeyError): asyncio.run(fail())
        with contextlib.suppress(TypeError): pop(None, colour="red")
    """
    popped, result, _, failure, misfit, refusal = events_of(project, program)
    assert (popped["name"], popped["args"], popped["effect"]) == (
        "orders.pop",
        {"items": [1, 2], "count": 1},
        "write",
    )
    assert (result["id"], result["result"]) == (popped["id"], 2)
    assert result["latency_ms"] >= 0
    assert failure["error"] == "KeyError: 'gone'"
    assert misfit["args"] == {"colour": "red", "count": 1}
    assert refusal["error"].startswith("TypeError")


def test_a_tool_takes_its_name_first(project):
    program = """
        import os, trodden
        @trodden.tool("issue_refund", effect="write", omit=["note"])
        def get_money(amount, note): pass
        get_money(int(os.environ.get("AMOUNT", 49)), os.getpid())
    """
    project.write("agent.py", program)
    project.trodden("record", "agent.py")
    assert changes_of(project, "agent.py", AMOUNT="490") == [[("argument_changed", "issue_refund")]]


def test_values_are_stable_and_hold_no_address(project):
    program = """
        import dataclasses, datetime, decimal, enum, pathlib, trodden
        @dataclasses.dataclass
        class Line: when: datetime.date
        class Colour(enum.Enum): RED = "red"
        class Plain:
            def __init__(self): self.amount, self._secret = 49, "s"
        loop = []
        loop.append(loop)
        unread = (number for number in [1])
        trodden.emit("output", value=[
            Line(datetime.date(2026, 1, 2)), Colour.RED, Plain(), b"\\xff", float("nan"), float("-inf"),
            {"b", "a", "c"}, {1: (2,)}, decimal.Decimal("1.10"), pathlib.PurePosixPath("a/b"), loop,
            object(), unread, "\\ud800é", 2**70,
        ])
        assert list(unread) == [1]
    """
    assert events_of(project, program)[0]["value"] == [
        *({"when": "2026-01-02"}, "red", {"amount": 49}, "/w==", "NaN", "-Infinity"),
        *(["a", "b", "c"], {"1": [2]}, "1.10", "a/b", ["<cycle>"]),
        *("<object object>", "<generator object <genexpr>>", "?é", 2**70),
    ]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("trodden.tool_call('save', {'value': Broken()})", "no text"),
        ("trodden.instrument(object())", "cannot instrument"),
        (
            "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); trodden.tool_call('save')",
            "could not capture",
        ),
    ],
)
def test_a_fault_in_capture_fails_the_case_and_not_the_agent(project, fault, message):
    project.write(
        "agent.py",
        f"""
        import resource, trodden
        class Broken:
            def __str__(self): raise RuntimeError("no text")
        {fault}
        open("finished", "w")
        print('{{"type": "output", "value": "done"}}')
        """,
    )
    result = project.trodden("run", "agent.py", "--json", code=3)
    assert message in result.out
    assert (project.root / "finished").exists()


@pytest.mark.parametrize(
    "env",
    [
        {},
        {"TRODDEN_EVENTS": "e", "TRODDEN_TRACE": "t", "TRODDEN_DISABLED": "1"},
        {"TRODDEN_TRACE": "no/such/t"},
    ],
)
def test_it_passes_straight_through_when_nothing_is_captured(project, samples, env):
    checks = "import threading; assert threading.Thread.start.__code__.co_filename == threading.__file__\n"
    project.write("agent.py", samples["plain"] + checks + "print(agent('order 1'), trodden.request())")
    result = project.command("python3", "agent.py", env=env)
    assert (result.out, result.err) == ("Your refund is on its way. None\n", "")
    assert [path.name for path in project.root.iterdir()] == ["agent.py"]


def test_a_trace_of_ordinary_use_becomes_a_baseline(project, samples):
    project.write("agent.py", samples["plain"] + "issue_refund('outside any case', 1)")
    project.command("python3", "agent.py", env={"TRODDEN_TRACE": "runs.jsonl"})
    assert (project.root / "runs.jsonl").stat().st_mode & 0o077 == 0
    assert "outside" not in project.read("runs.jsonl")
    project.trodden("import", "runs.jsonl", "--baseline")
    (baseline,) = [text for name, text in project.files().items() if b"issue_refund" in text][:1]
    assert b"12345" in baseline


def test_a_declared_case_is_read_from_stdin_and_opens_no_other(project, samples):
    program = samples["plain"].replace('agent("Refund order 12345")', "agent(trodden.request().input)")
    project.write("agent.py", program)
    calls = {"trace": {"must_call": [{"tool": "issue_refund"}]}, "output": {"contains": ["on its way"]}}
    project.configure(
        agent={"command": ["python3", "agent.py"]}, cases=[{"id": "a", "input": "order 7", "assert": calls}]
    )
    project.trodden("record")
    assert project.trodden("run", "--json").verdicts == {"a": "PASS"}
    assert '"7"' in project.read("baselines/default/a.json")


def test_a_case_still_open_at_exit_fails(project):
    events = events_of(
        project, "import trodden; trodden.Recorder('s').__enter__().step('reasoning', text='hm')"
    )
    assert [event["type"] for event in events] == ["start", "reasoning", "error"]


def test_a_time_from_within_the_case_is_no_change(project):
    project.write(
        "agent.py",
        """
        import datetime, trodden
        with trodden.Recorder("s", case="a") as run:
            trodden.tool_call("save", {"at": datetime.datetime.now(datetime.timezone.utc)})
            run.output("saved")
        """,
    )
    project.trodden("record", "agent.py")
    project.trodden("run", "agent.py")
