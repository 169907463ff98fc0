import asyncio

from agents import Agent, Runner, function_tool
from shop import MODEL, PROMPT, QUESTION, TOOLS, run_each

refunds = Agent(
    name="refunds", model=MODEL, instructions=PROMPT, tools=list(map(function_tool, TOOLS.values()))
)
triage = Agent(name="triage", model=MODEL, instructions="Pass the customer on.", handoffs=[refunds])


async def streamed():
    result = Runner.run_streamed(triage, QUESTION)
    async for _ in result.stream_events():
        pass
    return result.final_output


async def plain():
    return (await Runner.run(triage, QUESTION)).final_output


loop = asyncio.new_event_loop()
run_each(plain=lambda: loop.run_until_complete(plain()), streamed=lambda: loop.run_until_complete(streamed()))
