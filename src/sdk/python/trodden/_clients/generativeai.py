"""The GenerativeModel of google-generativeai, which came before google-genai and speaks protobuf."""

import functools
import json
from collections.abc import Callable
from typing import Any

from .exchange import Exchange, first_watch


def watch(model: Any) -> None:
    from google.generativeai import client

    if first_watch(model):
        model._client = _Service(model._client, client.get_default_generative_client)
        model._async_client = _Service(model._async_client, client.get_default_generative_async_client)


class _Service:
    """Stands in for a service client, which the model makes only at its first call."""

    def __init__(self, service: Any, default: Callable[[], Any]) -> None:
        self._service = functools.cache(lambda: service or default())

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._service(), name)
        if name not in ("generate_content", "stream_generate_content"):
            return method
        return functools.partial(_send, method, name.startswith("stream"))


def _send(send: Any, streamed: bool, request: Any, **options: Any) -> Any:
    model = request.model.removeprefix("models/")
    exchange = Exchange.begin("gemini", lambda: _wire(request), model)
    if not exchange:
        return send(request, **options)
    return exchange.call(lambda: send(request, **options), streamed, _wire)


def _wire(message: Any) -> object:
    return json.loads(type(message).to_json(message, use_integers_for_enums=False))
