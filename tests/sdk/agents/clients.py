"""One case for each way of calling each instrumented client."""

import asyncio
import inspect
import os

import anthropic
import boto3
import openai
import trodden
from google import genai, generativeai
from google.oauth2.credentials import Credentials

URL = os.environ["MODEL_URL"]
QUESTION = "Refund order 12345"
CHAT = {"model": "gpt-4o", "messages": [{"role": "user", "content": QUESTION}]}
STREAM = {"stream": True, "stream_options": {"include_usage": True}}
RESPONSES = {"model": "gpt-4o", "input": QUESTION}
MESSAGES = CHAT | {"model": "claude", "max_tokens": 99}
CONVERSE = {"modelId": "nova", "messages": [{"role": "user", "content": [{"text": QUESTION}]}]}
GEMINI = {"model": "gemini-2.5-flash", "contents": QUESTION}
AZURE = {"base_url": f"{URL}/openai", "api_version": "2024-10-21"}
VERTEX = {
    "project": "p",
    "location": "l",
    "credentials": Credentials("token"),
    "http_options": {"base_url": URL},
}

watch = trodden.instrument
gpt, gpt_async = watch(watch(openai.OpenAI())), watch(openai.AsyncOpenAI())
azure, azure_async = watch(openai.AzureOpenAI(**AZURE)), watch(openai.AsyncAzureOpenAI(**AZURE), "azure")
claude, claude_async = (
    watch(anthropic.Anthropic()),
    watch(anthropic.AsyncAnthropic(), trodden.Provider.ANTHROPIC),
)
claude_bedrock = watch(anthropic.AnthropicBedrock(base_url=URL, aws_region="us-east-1"))
claude_vertex = watch(
    anthropic.AnthropicVertex(base_url=URL, region="l", project_id="p", access_token="token")
)
bedrock = watch(boto3.client("bedrock-runtime"), provider="aws")
gemini, vertex = watch(genai.Client()), watch(genai.Client(vertexai=True, **VERTEX))
generativeai.configure(transport="rest", client_options={"api_endpoint": URL})
older_gemini = watch(generativeai.GenerativeModel("gemini-2.5-flash"))


def through_the_helper():
    with claude.messages.stream(**MESSAGES) as stream:
        stream.get_final_message()


def left_unclosed():
    left_unclosed.stream = gpt.chat.completions.create(**CHAT, **STREAM)
    while not next(left_unclosed.stream).usage:
        pass


CALLS = {
    "openai": lambda: gpt.chat.completions.create(**CHAT),
    "openai-copy": lambda: gpt.with_options(timeout=9).chat.completions.with_raw_response.create(**CHAT),
    "openai-stream": lambda: list(gpt.chat.completions.create(**CHAT, **STREAM)),
    "openai-stream-unclosed": left_unclosed,
    "openai-async": lambda: gpt_async.chat.completions.create(**CHAT),
    "openai-async-stream": lambda: gpt_async.chat.completions.create(**CHAT, **STREAM),
    "responses": lambda: gpt.responses.create(**RESPONSES),
    "responses-stream": lambda: list(gpt.responses.create(**RESPONSES, stream=True)),
    "azure": lambda: azure.chat.completions.create(**CHAT),
    "azure-async": lambda: azure_async.chat.completions.create(**CHAT),
    "anthropic": lambda: claude.messages.create(**MESSAGES),
    "anthropic-stream": through_the_helper,
    "anthropic-async": lambda: claude_async.messages.create(**MESSAGES),
    "anthropic-async-stream": lambda: claude_async.messages.create(**MESSAGES, stream=True),
    "anthropic-bedrock": lambda: claude_bedrock.messages.create(**MESSAGES),
    "anthropic-bedrock-stream": lambda: list(claude_bedrock.messages.create(**MESSAGES, stream=True)),
    "anthropic-vertex": lambda: claude_vertex.messages.create(**MESSAGES),
    "bedrock": lambda: bedrock.converse(**CONVERSE),
    "bedrock-stream": lambda: list(bedrock.converse_stream(**CONVERSE)["stream"]),
    "gemini": lambda: gemini.models.generate_content(**GEMINI),
    "gemini-stream": lambda: list(gemini.models.generate_content_stream(**GEMINI)),
    "gemini-async": lambda: gemini.aio.models.generate_content(**GEMINI),
    "gemini-async-stream": lambda: gemini.aio.models.generate_content_stream(**GEMINI),
    "vertex": lambda: vertex.models.generate_content(**GEMINI),
    "generativeai": lambda: older_gemini.generate_content(QUESTION),
}


@trodden.record("clients", case=str)
async def ask(name):
    reply = CALLS[name]()
    if inspect.isawaitable(reply):
        reply = await reply
    if hasattr(reply, "__aiter__"):
        assert [piece async for piece in reply]
    return "done"


async def main():
    await asyncio.gather(*map(ask, CALLS))


asyncio.run(main())
