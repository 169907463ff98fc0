import asyncio

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from google.adk.telemetry.setup import maybe_set_otel_providers
from shop import PROMPT, QUESTION, TOOLS

maybe_set_otel_providers()
agent = Agent(name="shop", model="gemini-2.5-flash", instruction=PROMPT, tools=list(TOOLS.values()))
asyncio.run(InMemoryRunner(agent).run_debug(QUESTION, quiet=True))
