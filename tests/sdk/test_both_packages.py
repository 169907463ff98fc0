"""Mocks and workers, which must behave alike in Python and in Node."""

import json

import pytest

# The input is a list of calls to make. The answer is what each gave, and `ran` lists those that really ran.
PYTHON = """
import json, os, sys, trodden

def implement(name, effect=None):
    @trodden.tool(name=name, effect=effect)
    def run(**args):
        print(name, file=open("ran", "a"))
        return "real"
    return run

def asking(**args):
    result = trodden.get_mock("asking", args=args, default="real")
    trodden.tool_call("asking", args, result=result)
    return result

TOOLS = {"refund": implement("refund"), "peek": implement("peek", "read"), "asking": asking}

def play(calls):
    results = []
    for name, args in calls:
        try:
            results.append(TOOLS[name](**args))
        except (trodden.MockedError, trodden.MockNotFoundError) as error:
            results.append(type(error).__name__)
    open("results", "w").write(json.dumps(results))
    return results

def run(request):
    return play(request.input)

async def chat(request):
    print("a log line with no end", end="")
    print(os.getpid(), file=open("pids", "a"))
    if request.input == "crash":
        raise ValueError("bad input")
    if request.input == "refund":
        TOOLS["refund"](amount=int(os.environ.get("AMOUNT", 49)))
    return "|".join([*(turn["content"] for turn in request.history if turn["role"] == "user"), request.input])

if __name__ == "__main__":
    trodden.record("s")(play)(json.loads(sys.stdin.readline())["input"])
"""

NODE = """
const fs = require("node:fs");
const trodden = require("trodden");

const implement = (name, effect) =>
  trodden.tool(name, async (args) => (fs.appendFileSync("ran", name + "\\n"), "real"), { effect });
function asking(args) {
  const result = trodden.getMock("asking", args) ?? "real";
  trodden.toolCall("asking", args, { result });
  return result;
}
const tools = { refund: implement("refund"), peek: implement("peek", "read"), asking };

async function play(calls) {
  const results = [];
  for (const [name, args] of calls) {
    try { results.push(await tools[name](args)); } catch (error) { results.push(error.name); }
  }
  fs.writeFileSync("results", JSON.stringify(results));
  return results;
}

async function chat({ input, history }) {
  process.stdout.write("a log line with no end");
  fs.appendFileSync("pids", process.pid + "\\n");
  if (input === "crash") throw new Error("bad input");
  if (input === "refund") await tools.refund({ amount: Number(process.env.AMOUNT ?? 49) });
  return [...history.filter((turn) => turn.role === "user").map((turn) => turn.content), input].join("|");
}

if (process.argv[2]) trodden.worker({ run: (request) => play(request.input), chat }[process.argv[2]]);
else trodden.record("s", play)(JSON.parse(fs.readFileSync(0, "utf8")).input);
"""


@pytest.fixture(params=["python", pytest.param("node", marks=pytest.mark.slow)])
def agent(request, project):
    """Gives the `agent` settings that run the named function as a worker, or with no name, a process a case."""
    if request.param == "python":
        project.write("agent.py", PYTHON)
        return lambda name=None: (
            {"entrypoint": f"agent:{name}"} if name else {"command": ["python3", "agent.py"]}
        )
    (project.root / "node_modules").symlink_to(request.getfixturevalue("node_modules"))
    project.write("agent.js", NODE)
    return lambda name=None: {"command": ["node", "agent.js", name or ""], "worker": bool(name)}


@pytest.fixture(params=[None, "run"], ids=["process", "worker"])
def play(request, project, agent):
    """Runs one case, and gives its verdict, what the calls returned, and which tools really ran."""

    def run(calls, *command, tools=None, **settings):
        project.write("ran", "")
        case = {"id": "a", "input": calls} | settings
        if not command:
            case |= {"snapshot": False, "assert": {"trace": {"max_tool_calls": 9}}}
        project.configure(agent=agent(request.param), tools=tools or {}, cases=[case])
        verdict = project.trodden(*command or ["run"], "--json", code=None).verdicts["a"]
        return verdict, json.loads(project.read("results")), project.read("ran").split()

    return run


def test_matching_mocks_answer_in_order_and_other_calls_run(play):
    mocks = {
        "refund": [
            {"match_args": {"order": 1}, "output": "first"},
            {"match_args": {"order": 1}, "output": "second"},
            {"match_args": {"order": 2}, "error": "declined"},
        ]
    }
    calls = [["refund", {"order": order, "note": "x"}] for order in (1, 1, 1, 2, True)]
    assert play(calls, mocks=mocks) == (
        "PASS",
        ["first", "second", "second", "MockedError", "real"],
        ["refund"],
    )


def test_agentguard_conditions_choose_a_mock(play):
    large = [{"path": "$.items[0].price", "greater_than": 10}, {"path": "$.größe", "exists": False}]
    mocks = {
        "refund": [
            {"args_jsonpath": large, "output": "large"},
            {"args_equals": {"order": 1}, "output": "one"},
        ]
    }
    dear, cheap = {"items": [{"price": 11}]}, {"items": [{"price": 10}]}
    calls = [
        ["refund", args] for args in (dear, cheap, dear | {"größe": None}, {"order": 1}, {"order": 1, "b": 2})
    ]
    assert play(calls, mocks=mocks)[1] == ["large", "real", "real", "one", "real"]


def test_required_mocks_pass_when_every_call_has_one(play):
    mocks = {"refund": {"output": {"ok": True}}, "asking": {"output": "asked"}}
    outcome = play([["refund", {}], ["asking", {}]], mocks=mocks, mock_mode="required")
    assert outcome == ("PASS", [{"ok": True}, "asked"], [])


def test_required_mocks_never_run_an_unmatched_write(play):
    calls = [["refund", {"order": 2}], ["peek", {}], ["asking", {}]]
    outcome = play(calls, mocks={"refund": {"match_args": {"order": 1}, "output": 1}}, mock_mode="required")
    assert outcome == ("FAILED", ["MockNotFoundError", "real", "MockNotFoundError"], ["peek"])


def test_effects_declared_by_glob_outrank_the_decorator(play):
    tools = {"re[a-f]u?d*": {"effect": "read"}, "p*": {"effect": "write"}}
    _, results, ran = play([["refund", {}], ["peek", {}]], tools=tools, mock_mode="required")
    assert (results, ran) == (["real", "MockNotFoundError"], ["refund"])


def test_recorded_results_stand_in_for_the_tools(play):
    calls = [["peek", {"order": 1}], ["refund", {"order": 1}]]
    assert play(calls, "record")[2] == ["peek", "refund"]
    assert play(calls, "run", mock_mode="recorded") == ("PASS", ["real", "real"], [])
    changed = [["peek", {"order": 2}], ["refund", {"order": 1, "extra": 1}]]
    assert play(changed, "run", mock_mode="recorded") == (
        "REGRESSED",
        ["real", "MockNotFoundError"],
        ["peek"],
    )


def test_one_worker_serves_every_case_and_outlives_an_exception(project, agent):
    project.configure(
        agent=agent("chat"), jobs=1, cases=[{"id": text, "input": text} for text in ("a", "crash", "z")]
    )
    result = project.trodden("run", "--json", code=3)
    assert result.verdicts == {"a": "NEW", "crash": "ERROR", "z": "NEW"}
    assert "bad input" in json.dumps(result.case("crash")["error"])
    assert len(set(project.read("pids").split())) == 1


def test_turns_are_played_with_their_history_and_the_diff_names_the_turn(project, agent):
    case = {
        "id": "a",
        "turns": ["hello", "refund", "bye"],
        "assert": {"output": {"equals": "hello|refund|bye"}},
    }
    project.configure(agent=agent("chat"), cases=[case])
    project.trodden("record")
    project.trodden("run", "--strict")
    assert "turn 2" in project.trodden("run", env={"AMOUNT": "490"}, code=1).out
