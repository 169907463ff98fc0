"""google-genai's client, watched where its sync and async methods have built the wire request."""

import functools
import json
import re
from typing import Any

from .exchange import Exchange, first_watch

_CHAT_PATH = re.compile(r"(?P<model>[^/]+):(?P<method>generateContent|streamGenerateContent)")


def watch(client: Any, provider: str) -> None:
    api = client._api_client
    if first_watch(api):
        for name in ("request", "request_streamed", "async_request", "async_request_streamed"):
            setattr(api, name, functools.partial(_send, provider, getattr(api, name)))


def _send(
    provider: str, send: Any, http_method: str, path: str, request_dict: Any, *args: Any, **kwargs: Any
) -> Any:
    call = functools.partial(send, http_method, path, request_dict, *args, **kwargs)
    if not (chat := _CHAT_PATH.search(path)):
        return call()
    streamed = chat["method"] == "streamGenerateContent"

    def body() -> object:
        # The client keeps the parts of the URL here too, under names that begin with an underscore.
        return {name: value for name, value in request_dict.items() if not name.startswith("_")}

    exchange = Exchange.begin(provider, body, chat["model"])
    return exchange.call(call, streamed, lambda piece: json.loads(piece.body)) if exchange else call()
