"""OpenAI's and Anthropic's clients, watched at the HTTP client that all their methods and copies share."""

import base64
import functools
import json
import re
from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import unquote

from .. import _context
from .exchange import Exchange, first_watch

_CHAT_PATH = re.compile(
    r"(/chat/completions|/responses|/v1/messages"
    r"|/models?/(?P<model>.+)(/invoke(-with-response-stream)?|:(raw|streamRaw)Predict))$"
)


def watch(client: Any, provider: str) -> None:
    http = client._client
    send = http.send
    if not first_watch(http):
        return

    @functools.wraps(send)
    def watched_send(request: Any, **options: Any) -> Any:
        _name_case(request)
        path = _CHAT_PATH.search(request.url.path) if request.method == "POST" else None
        model = unquote(path["model"]) if path and path["model"] else None
        exchange = path and Exchange.begin(provider, lambda: json.loads(request.content), model)
        if not exchange:
            return send(request, **options)
        exchange.may_be_retried = True
        return exchange.around(lambda: send(request, **options), functools.partial(_receive, exchange))

    http.send = watched_send


def _name_case(request: Any) -> None:
    """Tell trodden's gateway, and no other server, which of several open cases is asking."""
    case = _context.enclosing()
    if case and case.scope and request.url.host == "127.0.0.1" and request.url.path.startswith("/r/"):
        request.headers["x-trodden-scope"] = case.scope


def _receive(exchange: Exchange, response: Any) -> Any:
    content_type = response.headers.get("content-type", "")
    if "text/event-stream" in content_type:
        exchange.decode = _decode_events
    elif "amazon.eventstream" in content_type:
        exchange.decode = _decode_frames
    else:
        exchange.decode = _decode_json
    exchange.may_be_retried = response.status_code in (408, 409, 429) or response.is_server_error
    if not response.is_success:
        exchange.fail(f"HTTP {response.status_code}", response.status_code)
    elif response.is_stream_consumed:
        exchange.pieces.append(response.content)
        exchange.finish()
    else:
        _Body(exchange, response)
    return response


class _Body:
    """Copies a body as its reader takes it. Readers of streams stop at the last event, and close."""

    def __init__(self, exchange: Exchange, response: Any) -> None:
        self._exchange = exchange
        # The response also closes itself during the last read, before it hands over those bytes.
        self._reading = False
        for name in ("iter_bytes", "aiter_bytes", "close", "aclose"):
            setattr(response, name, functools.partial(getattr(self, name), getattr(response, name)))

    def iter_bytes(self, original: Any, *args: Any, **kwargs: Any) -> Iterator[bytes]:
        self._reading = True
        for piece in self._exchange.stream(original(*args, **kwargs)):
            self._reading = False
            yield piece
            self._reading = True

    async def aiter_bytes(self, original: Any, *args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
        self._reading = True
        async for piece in self._exchange.stream_async(original(*args, **kwargs)):
            self._reading = False
            yield piece
            self._reading = True

    def close(self, original: Any) -> Any:
        if not self._reading:
            self._exchange.finish()
        return original()

    aclose = close


def _decode_json(pieces: list[bytes]) -> object:
    return json.loads(b"".join(pieces))


def _decode_events(pieces: list[bytes]) -> object:
    # What follows the last blank line is an event that the reader did not wait for.
    *blocks, _ = b"".join(pieces).replace(b"\r\n", b"\n").split(b"\n\n")
    data = (
        b"\n".join(line[5:] for line in block.split(b"\n") if line.startswith(b"data:")) for block in blocks
    )
    return [json.loads(text) for text in data if text.strip() not in (b"", b"[DONE]")]


def _decode_frames(pieces: list[bytes]) -> object:
    """Anthropic's events as Bedrock frames them."""
    from botocore.eventstream import EventStreamBuffer

    frames = EventStreamBuffer()
    frames.add_data(b"".join(pieces))
    return [json.loads(base64.b64decode(json.loads(frame.payload)["bytes"])) for frame in frames]
