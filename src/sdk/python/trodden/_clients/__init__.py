"""Watching model clients. Requests and responses go to the binary as they are, and it decodes them."""

import enum
from typing import TypeVar

from .. import _context
from .._values import describe
from . import bedrock, generativeai, google, http

Client = TypeVar("Client")


class Provider(str, enum.Enum):
    OPENAI = "openai"
    AZURE = "azure"
    ANTHROPIC = "anthropic"
    BEDROCK = "bedrock"
    GEMINI = "gemini"
    VERTEX = "vertex"


_ALIASES = {"aws": "bedrock", "google": "gemini", "claude": "anthropic", "azure_openai": "azure"}
_PACKAGES = {
    "openai.lib.azure": "azure",
    "openai": "openai",
    "anthropic": "anthropic",
    "botocore": "bedrock",
    "google": "gemini",
}


def instrument(client: Client, provider: Provider | str | None = None) -> Client:
    """Report the model calls of an OpenAI, Anthropic, Bedrock or Google client, and return that client."""
    if _context.disabled():
        return client
    try:
        chosen = Provider(_ALIASES.get(provider.lower(), provider.lower())) if provider else _detect(client)
        if chosen is Provider.BEDROCK:
            bedrock.watch(client)
        elif hasattr(client, "start_chat"):
            generativeai.watch(client)
        elif chosen in (Provider.GEMINI, Provider.VERTEX):
            google.watch(client, chosen.value)
        else:
            http.watch(client, chosen.value)
    except Exception as error:
        _context.fail_from_now_on(
            f"trodden cannot instrument this {type(client).__name__}: {describe(error)}"
        )
    return client


def _detect(client: object) -> Provider:
    for kind in type(client).__mro__:
        for package, provider in _PACKAGES.items():
            if f"{kind.__module__}.".startswith(f"{package}."):
                return Provider.VERTEX if getattr(client, "vertexai", False) else Provider(provider)
    raise TypeError("it is no client of a known provider; name one with provider=")
