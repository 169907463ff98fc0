"""The Node package, packed and installed outside the checkout."""

import json

import pytest
from harness import ROOT, node_env

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def installed(project, node_modules):
    (project.root / "node_modules").symlink_to(node_modules)


def events_of(project, program, variable="TRODDEN_EVENTS"):
    project.write("agent.mjs", program)
    project.command("node", "agent.mjs", env={variable: "events.jsonl"})
    return [json.loads(line) for line in project.read("events.jsonl").splitlines()]


def test_the_sample_catches_a_changed_amount(project, samples):
    project.write("agent.mjs", samples["node"])
    project.trodden("record", "agent.mjs")
    project.trodden("run", "agent.mjs", "--strict")
    project.write("agent.mjs", samples["node"].replace("49", "490"))
    (case,) = project.trodden("run", "agent.mjs", "--json", code=1).json["cases"]
    assert [(c["path"], c["before"], c["after"]) for c in case["changes"]] == [("$.amount", 49, 490)]


def test_overlapping_calls_stay_apart_across_both_module_systems(project):
    program = """
        import { createRequire } from "node:module";
        import { setTimeout } from "node:timers/promises";
        import { record } from "trodden";
        const save = createRequire(import.meta.url)("trodden").tool("save", (args) => "saved");
        const agent = record("s", async (owner) => {
          await Promise.all([3, 1].map((delay) => setTimeout(delay).then(() => save({ owner }, { signal: 1 }))));
          return owner;
        });
        await Promise.all(["a", "b", "c"].map(agent));
    """
    events = events_of(project, program)
    inputs = {event["scope"]: event["input"] for event in events if event["type"] == "start"}
    calls = [(inputs[event["scope"]], event["args"]) for event in events if event["type"] == "tool_call"]
    assert sorted(calls, key=str) == [(owner, {"owner": owner}) for owner in "aabbcc"]


def test_a_recorder_reports_steps_values_and_errors(project):
    program = """
        import { Recorder, record, tool, toolCall } from "trodden";
        const loop = {};
        loop.loop = loop;
        const run = new Recorder({ suite: "s", input: "q" });
        run.step("llm_call", { model: "m" }).finish({ input_tokens: 3 });
        run.run(() => tool("add", (a, b) => a + b)(1, 2));
        run.output([new Date(0), Buffer.from([255]), NaN, 5n, new Set([2, 1]), new Map([[1, 2]]), loop, "\\ud800"]);
        run.end();
        await record("s", async () => { throw new RangeError("far"); })().catch(() => {});
        const unreadable = { get value() { throw new Error("no text"); } };
        if (record("s", () => (toolCall("save", unreadable), 7))() !== 7) process.exit(1);
    """
    events = events_of(project, program, "TRODDEN_TRACE")
    assert (events[1]["model"], events[1]["input_tokens"]) == ("m", 3)
    assert (events[2]["args"], events[3]["result"]) == ({"args": [1, 2]}, 3)
    values = ["1970-01-01T00:00:00.000Z", "/w==", "NaN", 5, [1, 2], {"1": 2}, {"loop": "<cycle>"}, "\ufffd"]
    assert events[4]["value"] == values
    errors = [event["message"] for event in events if event["type"] == "error"]
    assert errors == ["RangeError: far", "trodden could not capture this run: Error: no text"]


def test_a_tool_reports_all_its_own_arguments_and_not_a_frameworks(project):
    program = """
        import { tool } from "trodden";
        const order = { order: "1" };
        const call = (implementation, ...args) => tool("t", implementation)(...args);
        for (const context of [{ toolCallId: "call_1", messages: [] }, { controller: new AbortController(), messages: [] }]) {
          for (const execute of [async () => 1, (input, options) => 1, (...all) => 1]) call(execute, order, context);
        }
        call(({ order }, /* no more) */) => 1, order, "unread");
        call(async input => f(1, 2), order, "unread");
        for (const refund of [
          async ({ order, note = ")" }, amount = 0) => 1,
          function (first, ...rest) {},
          function (first) { return arguments[1]; },
          ((first, amount = 0) => 1).bind(null),
          ({ order = /[)}]/ }, amount = 0) => 1,
        ]) call(refund, order, 49);
        function f() {}
    """
    reported = [event["args"] for event in events_of(project, program) if event["type"] == "tool_call"]
    assert reported == [{"order": "1"}] * 8 + [{"args": [{"order": "1"}, 49]}] * 5


def test_a_parameter_with_a_default_is_part_of_the_input(project):
    program = """
        import { record } from "trodden";
        const agent = record("s", async (question, language = "en") => "done");
        await agent("hi", "en"), await agent("hi", "fr"), await agent("hi");
    """
    inputs = [event["input"] for event in events_of(project, program) if event["type"] == "start"]
    assert inputs == [["hi", "en"], ["hi", "fr"], "hi"]


def test_values_that_keep_their_content_out_of_sight_are_read(project):
    program = """
        import { toolCall } from "trodden";
        class Money {
          #amount; currency = "EUR";
          constructor(amount) { this.#amount = amount; }
          get amount() { return this.#amount; }
          get unset() { throw new Error("unset"); }
        }
        class Signed { #n = 1; get negated() { return this.#n && new Signed(); } }
        class Code { #code = "A7"; toString() { return this.#code; } }
        class Sealed { #amount = 49; pay() { return this.#amount; } }
        const form = new FormData();
        form.set("amount", "49");
        const bytes = new Uint8Array([0, 255]).buffer;
        toolCall("save", { all: [
          new URLSearchParams("amount=49&tag=a&tag=b"), new Headers({ amount: "49" }), form, bytes,
          new DataView(bytes, 1), new Number(49), new Money(49), new Code(),
        ] }, { result: [new Sealed(), new Signed()] });
        toolCall("save", { sealed: new Sealed() });
    """
    call, fault = events_of(project, program)
    assert call["args"]["all"] == [
        *({"amount": "49", "tag": ["a", "b"]}, {"amount": "49"}, {"amount": "49"}, "AP8="),
        *("/w==", 49, {"currency": "EUR", "amount": 49}, "A7"),
    ]
    assert call["result"][0] == "<Sealed>"
    assert "Sealed with only private fields" in fault["message"]


@pytest.mark.parametrize("declared", [False, True])
def test_a_promise_that_never_settles_is_not_recorded(project, declared):
    program = """
        import { record, toolCall } from "trodden";
        record("s", async () => (toolCall("save"), await new Promise(() => {})), { case: "a" })();
    """
    project.write("agent.mjs", program)
    project.configure(
        agent={"command": ["node", "agent.mjs"]}, **{"cases": [{"id": "a", "input": ""}]} if declared else {}
    )
    assert "exited before this run had finished" in project.trodden("record", code=3).out
    assert project.files() == {}


def test_a_case_function_that_throws_fails_the_case_and_not_the_agent(project):
    program = """
        import { record } from "trodden";
        if (record("s", (question) => 7, { case: (question) => question.user.id })({}) !== 7) process.exit(1);
    """
    start, error, *_ = events_of(project, program)
    assert (error["scope"], "could not name this case" in error["message"]) == (start["scope"], True)


@pytest.mark.parametrize(
    "env", [{}, {"TRODDEN_EVENTS": "e", "TRODDEN_DISABLED": "1"}, {"TRODDEN_TRACE": "no/such/t"}]
)
def test_it_passes_straight_through_when_nothing_is_captured(project, samples, env):
    project.write("agent.mjs", samples["node"] + "console.log(await agent('order 1'));")
    assert project.command("node", "agent.mjs", env=env).out == "Your refund is on its way.\n"
    assert sorted(path.name for path in project.root.iterdir()) == ["agent.mjs", "node_modules"]


def test_the_types_follow_the_wrapped_functions(project):
    program = """
        import { record, tool } from "trodden";
        const refund = tool("refund", async (args: { amount: number }) => args.amount);
        export const amount: Promise<number> = record("s", (text: string) => refund({ amount: text.length }))("a");
        // @ts-expect-error
        refund({ amount: "49" });
    """
    project.write("agent.mts", program)
    project.write("agent.cts", program)
    tsc = node_env(ROOT / "src" / "sdk" / "node") / ".bin" / "tsc"
    project.command(tsc, "--noEmit", "--strict", "--module", "node16", "agent.mts", "agent.cts")


def test_the_request_type_has_every_field_that_the_binary_sends(project):
    case = {name: {"a": 1} for name in ("context", "metadata", "variables")}
    case |= {"id": "a", "turns": ["hi"], "mock_mode": "required", "mocks": {"save": {"output": 1}}}
    project.configure(agent={"command": "cat > sent.json"}, tools={"save": {"effect": "write"}}, cases=[case])
    project.trodden("run", code=None)
    sent = json.loads(project.read("sent.json"))
    assert {"context", "metadata", "variables", "effects", "mock_mode"} <= sent.keys()
    program = f"""
        import type {{ AgentRequest }} from "trodden";
        export const sent: AgentRequest = {json.dumps(sent | {"history": []})};
        export const members = [sent.variables?.a, sent.context?.a, sent.metadata?.a];
    """
    project.write("agent.mts", program)
    tsc = node_env(ROOT / "src" / "sdk" / "node") / ".bin" / "tsc"
    project.command(tsc, "--noEmit", "--strict", "--module", "node16", "agent.mts")
