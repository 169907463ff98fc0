"""The LangChain adapter, where a run does not go straight from question to answer."""

import pytest
from reported import changes_of, events_of, of_type, steps_of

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
