"""boto3's Converse and ConverseStream, watched through botocore's events."""

import json
from collections.abc import Iterator
from typing import Any

from .exchange import Exchange, first_watch


def watch(client: Any) -> None:
    events = client.meta.events
    if not first_watch(client):
        return
    for operation in ("bedrock-runtime.Converse", "bedrock-runtime.ConverseStream"):
        events.register(f"before-parameter-build.{operation}", _note_model)
        events.register(f"before-call.{operation}", _begin)
        events.register(f"after-call.{operation}", _receive)
        events.register(f"after-call-error.{operation}", _fail)


def _note_model(params: dict[str, Any], context: dict[str, Any], **_: object) -> None:
    context["trodden_model"] = params.get("modelId")


def _begin(params: dict[str, Any], context: dict[str, Any], **_: object) -> None:
    model = context["trodden_model"]
    context["trodden"] = Exchange.begin("bedrock", lambda: json.loads(params["body"]), model)


def _receive(http_response: Any, parsed: dict[str, Any], context: dict[str, Any], **_: object) -> None:
    if not (exchange := context.get("trodden")):
        return
    if "stream" in parsed:
        parsed["stream"] = _Stream(parsed["stream"], exchange)
        return
    if http_response.status_code >= 300:
        exchange.fail(f"HTTP {http_response.status_code}", http_response.status_code)
    exchange.decode = lambda _: json.loads(http_response.content)
    exchange.finish()


def _fail(exception: Exception, context: dict[str, Any], **_: object) -> None:
    if exchange := context.get("trodden"):
        exchange.fail(exception)


class _Stream:
    def __init__(self, stream: Any, exchange: Exchange) -> None:
        self._stream = stream
        self._events = exchange.stream(stream)

    def __iter__(self) -> Iterator[Any]:
        return self._events

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
