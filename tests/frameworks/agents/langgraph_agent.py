from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from shop import MODEL, PROMPT, QUESTION, TOOLS, run_each


def converse(streaming):
    model = ChatOpenAI(model=MODEL, streaming=streaming).bind_tools(list(TOOLS.values()))
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(list(TOOLS.values())))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return (
        graph.compile().invoke({"messages": [("system", PROMPT), ("user", QUESTION)]})["messages"][-1].content
    )


run_each(plain=lambda: converse(False), streamed=lambda: converse(True))
