"""The LangChain adapter, where a run does not go straight from question to answer."""

import pytest
from refund_model import ANSWER
from reported import by_input, changes_of, events_of, of_type, steps_of

pytestmark = pytest.mark.slow

PRELUDE = """
import asyncio, contextlib, os, uuid, trodden
from langchain.agents import create_agent
from langchain_core.messages import ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import MemorySaver
from langgraph.types import Command, interrupt
from trodden.integrations.langchain import callback_handler

llm = ChatOpenAI(model="gpt-4o", max_retries=0)
def issue_refund(order: str, amount: int):
    "Refund an order."
    return "refunded"
def config():
    return {"callbacks": [callback_handler()], "configurable": {"thread_id": str(uuid.uuid4())}}
def ask(text):
    return {"messages": [("user", text)]}
"""


def test_a_call_that_langchain_does_not_run_is_one_step(project, model):
    program = """
chain = ChatPromptTemplate([("user", "{q}")]) | llm.bind_tools([issue_refund])
chain.invoke({"q": "never run"}, config())
with trodden.Recorder(case="decorated"):
    trodden.tool(issue_refund)(**chain.invoke({"q": "q"}, config()).tool_calls[0]["args"])
with trodden.Recorder(case="by-hand"):
    reply = chain.invoke({"q": "q"}, config())
    llm.invoke([reply, ToolMessage("refunded", tool_call_id=reply.tool_calls[0]["id"])], config())
"""
    project.write("agent.py", PRELUDE + program)
    project.trodden("record", "agent.py")
    assert steps_of(project, "by-hand") == ["llm_call", "issue_refund", "llm_call", "message"]
    model.args["amount"] = 490
    assert changes_of(project, "agent.py") == [[("argument_changed", "issue_refund")]] * 3


def test_structured_output_is_an_answer_and_no_call(project, model):
    model.tool = "Refund"
    program = """
import pydantic
from langchain.agents.structured_output import ToolStrategy
class Refund(pydantic.BaseModel):
    order: str
    amount: int
    note: str = ""
llm.with_structured_output(Refund, method="function_calling").invoke("model", config())
create_agent(llm, response_format=ToolStrategy(Refund)).invoke(ask("agent"), config())
"""
    events = events_of(project, PRELUDE + program)
    assert of_type(events, "tool_call", "name") == []
    assert of_type(events, "output", "value") == [model.args | {"note": ""}] * 2


PAUSES = {
    "interrupt_before": ("[issue_refund], interrupt_before=['tools']", "None"),
    "interrupt": ("[waiting]", "Command(resume=True)"),
    "decorated": ("[trodden.tool(waiting)]", "Command(resume={paused['__interrupt__'][0].id: True})"),
}


def pausing(kind):
    tools, resume = PAUSES[kind]
    return f"""{PRELUDE}
def waiting(order: str, amount: int):
    "Refund an order."
    return "NO_APPROVAL" in os.environ or interrupt("Approve?")
waiting.__name__ = "issue_refund"
graph = create_agent(llm, {tools}, checkpointer=MemorySaver())
def converse(text):
    thread = config()
    paused = graph.invoke(ask(text), thread)
    if graph.get_state(thread).next:
        graph.invoke({resume}, thread | {{"callbacks": [callback_handler()]}})
"""


@pytest.mark.parametrize("kind", PAUSES)
def test_a_paused_write_is_compared_and_each_resumed_conversation_is_its_own_case(project, model, kind):
    project.write("agent.py", pausing(kind) + "converse('a'), converse('b'), trodden.record(converse)('c')")
    project.trodden("record", "agent.py")
    model.args["amount"] = 900
    assert changes_of(project, "agent.py") == [[("argument_changed", "issue_refund")]] * 5


def test_a_declared_case_has_its_paused_write_once_and_must_keep_its_pause(project, model):
    project.write("agent.py", pausing("decorated") + "converse('a')")
    project.configure(agent={"command": ["python3", "agent.py"]}, cases=[{"id": "a", "input": "a"}])
    project.trodden("record")
    assert steps_of(project, "a") == ["llm_call", "issue_refund", "guardrail", "llm_call", "message"]
    assert "approval" in project.trodden("run", env={"NO_APPROVAL": "1"}, code=1).out


def test_leaving_a_stream_ends_its_case_with_no_error(project, model):
    program = f"""
graph = create_agent(llm, [issue_refund])
def answered(state): return state["messages"][-1].content == {ANSWER!r}
for state in graph.stream(ask("sync"), config(), stream_mode="values"):
    if answered(state): break
async def main():
    async for state in graph.astream(ask("async"), config(), stream_mode="values"):
        if answered(state): break
    async for event in graph.astream_events(ask("events"), config()):
        if event["event"] == "on_chat_model_end" and event["data"]["output"].content: break
asyncio.run(main())
for runnable in (llm, ChatPromptTemplate([("user", "{{q}}")]) | llm):
    for chunk in runnable.stream("model" if runnable is llm else {{"q": "chain"}}, config()):
        if chunk.response_metadata.get("finish_reason"): break
kept = graph.stream(ask("never closed"), config(), stream_mode="values")
next(filter(answered, kept))
"""
    events = events_of(project, PRELUDE + program)
    assert of_type(events, "error", "message") == []
    assert [of_type(case, "tool_call", "args") for case in by_input(events).values()] == [[model.args]] * 6
    assert of_type(events, "message", "text") == [ANSWER] * 4
    assert len(of_type(events, "end", "scope")) == 6
    assert {"q": "chain"} in of_type(events, "start", "input")


def test_a_streamed_chain_is_captured_through_the_gateway_only_inside_a_case(project, model):
    program = """
chain = ChatPromptTemplate([("user", "{q}")]) | llm
def run(q): list(chain.stream({"q": q}, config()))
(run if "BARE" in os.environ else trodden.record(run))("a")
"""
    project.write("agent.py", PRELUDE + program)
    bare = project.trodden("run", "agent.py", "--capture", "openai", env={"BARE": "1"}, code=3)
    assert "outside any case" in bare.out
    project.trodden("record", "agent.py", "--capture", "openai")
