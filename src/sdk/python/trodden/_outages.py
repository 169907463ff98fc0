"""Model calls that failed and were never made good. An agent that carries on is then no run to judge."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from ._values import describe

# As in the gateway: these say nothing of the request, where the other 4xx refuse it.
_TROUBLE = (401, 402, 403, 408, 429)


@dataclass
class _Failure:
    request: object
    kind: Literal["trouble", "refusal", "left"]
    message: str


class Outages:
    def __init__(self) -> None:
        self._failures: list[_Failure] = []

    def failed(self, request: object, error: object, status: int | None = None) -> None:
        """``request`` is anything that a retry has in common with this call."""
        earlier = [failure for failure in self._failures if failure.request == request]
        status = status or _status_of(error)
        failure = _Failure(request, "trouble", describe(error))
        if status and status // 100 == 4 and status not in _TROUBLE:
            failure.kind = "refusal"
        elif not status and _is_leaving(error) and not earlier:
            failure.kind = "left"
        self._drop(earlier)
        self._failures.append(failure)

    def succeeded(self, request: object) -> None:
        if self._failures:
            self._drop([f for f in self._failures if f.kind == "refusal" or f.request == request])

    def take(self) -> str | None:
        """What to fail the case with, if anything."""
        failures, self._failures = self._failures, []
        unmended = (failure.message for failure in failures if failure.kind != "left")
        return next((f"a model call failed, and no retry succeeded: {text}" for text in unmended), None)

    def _drop(self, failures: list[_Failure]) -> None:
        for failure in failures:
            with suppress(ValueError):
                self._failures.remove(failure)


def _status_of(error: object) -> int | None:
    """The HTTP status in a client's exception, or in the one that a framework wrapped."""
    for cause in (error, getattr(error, "__cause__", None)):
        response = getattr(cause, "response", None)
        if isinstance(response, dict):
            response = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        for status in (getattr(cause, "status_code", None), getattr(cause, "code", None), response):
            if isinstance(status, int) and status >= 300:
                return status
    return None


def _is_leaving(error: object) -> bool:
    """Whether the agent stopped waiting. Each client has a class of its own for that."""
    name = type(error).__name__
    return name == "CancelledError" or ("Timeout" in name and "Connect" not in name)
