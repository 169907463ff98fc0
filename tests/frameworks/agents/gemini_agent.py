import os

from google import genai
from shop import MODEL, PROMPT, QUESTION, TOOLS, run_each

REQUEST = {
    "model": MODEL,
    "contents": QUESTION,
    "config": {"system_instruction": PROMPT, "tools": list(TOOLS.values())},
}


def plain(**options):
    with genai.Client(**options) as client:
        return client.models.generate_content(**REQUEST).text


def streamed():
    text = ""
    with genai.Client() as client:
        for chunk in client.models.generate_content_stream(**REQUEST):
            text = "" if chunk.function_calls else text + (chunk.text or "")
    return text


run_each(
    plain=plain, streamed=streamed, vertex=lambda: plain(vertexai=True, api_key=os.environ["GOOGLE_API_KEY"])
)
