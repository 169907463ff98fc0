"""Report what an agent does to trodden, the snapshot tester for AI agents.

The package only reads the request and emits events; every judgement is made by the binary. Outside
trodden, or with ``TRODDEN_DISABLED=1``, everything here passes straight through.
"""

from ._clients import Provider, instrument
from ._contract import AgentRequest, AgentResult, TraceEvent, Usage, request
from ._mocks import MockedError, MockNotFoundError
from ._recording import Recorder, Step, emit, record, record_if
from ._tools import get_mock, tool, tool_call
from .integrations.claude_agent import claude_agent_hooks

__version__ = "0.2.0"

__all__ = [
    "AgentRequest",
    "AgentResult",
    "MockNotFoundError",
    "MockedError",
    "Provider",
    "Recorder",
    "Step",
    "TraceEvent",
    "Usage",
    "claude_agent_hooks",
    "emit",
    "get_mock",
    "instrument",
    "record",
    "record_if",
    "request",
    "tool",
    "tool_call",
]
