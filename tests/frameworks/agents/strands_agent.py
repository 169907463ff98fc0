from shop import MODEL, PROMPT, QUESTION, TOOLS
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.telemetry import StrandsTelemetry

StrandsTelemetry().setup_otlp_exporter()
tools = [tool(function) for function in TOOLS.values()]
Agent(model=OpenAIModel(model_id=MODEL), system_prompt=PROMPT, tools=tools)(QUESTION)
