"""CrewAI: call ``install("suite")`` once, and kick crews and flows off as usual."""

import functools
from contextvars import ContextVar
from typing import Any

from crewai.events import crewai_event_bus
from crewai.events.types.llm_events import LLMCallCompletedEvent
from crewai.hooks.dispatch import HookAborted, InterceptionPoint, register

from .. import _context
from .._calls import ToolCall
from .._recording import Recorder
from .._values import to_text
from ._shared import answer_in_place, guarded

# Hooks run in the caller's context, in order. The event bus does not, so it supplies only the tokens.
_runs: ContextVar[tuple[Recorder, ...]] = ContextVar("trodden_crewai_runs", default=())
_calls: ContextVar[tuple[tuple[ToolCall, dict[str, Any] | None], ...]] = ContextVar(
    "trodden_crewai_calls", default=()
)


def install(suite: str | None = None) -> None:
    """Make each kickoff a case, and answer tools from mocks."""
    if not _context.disabled():
        _hooks().suite = suite


@functools.cache
def _hooks() -> "_Hooks":
    hooks = _Hooks()
    register(InterceptionPoint.EXECUTION_START, hooks.begin)
    register(InterceptionPoint.EXECUTION_END, hooks.end)
    register(InterceptionPoint.PRE_TOOL_CALL, hooks.before_tool)
    register(InterceptionPoint.POST_TOOL_CALL, hooks.after_tool)
    crewai_event_bus.on(LLMCallCompletedEvent)(_report_model)
    return hooks


class _Hooks:
    suite: str | None = None

    @guarded
    def begin(self, context: Any) -> None:
        # A crew's agents run as flows of their own, which join the crew's case.
        recorder = Recorder(self.suite, input=context.inputs, framework="crewai")
        _runs.set((*_runs.get(), recorder))
        if case := recorder.open():
            _context.enter(case)

    @guarded
    def end(self, context: Any) -> None:
        *outer, recorder = _runs.get()
        _runs.set(tuple(outer))
        if recorder.case:
            crewai_event_bus.flush()
            recorder.output(_answer_of(context.output))
            recorder.close(context.error)

    def before_tool(self, context: Any) -> None:
        if self._begin_call(context) is not None:
            raise HookAborted(reason="trodden answers this call")

    @guarded
    def _begin_call(self, context: Any) -> dict[str, Any] | None:
        if not (case := _context.current()):
            return None
        crewai_event_bus.flush()
        call = ToolCall(
            case, context.tool_name, context.tool_input, agent=getattr(context.agent, "role", None)
        )
        answer = answer_in_place(call)
        _calls.set((*_calls.get(), (call, answer)))
        return answer

    @guarded
    def after_tool(self, context: Any) -> str | None:
        if not _calls.get():
            return None
        *outer, (call, answer) = _calls.get()
        _calls.set(tuple(outer))
        if answer is not None:
            return to_text(answer.get("error") or answer["result"])
        # CrewAI catches a tool's exception, and gives hooks only this text.
        failed = str(context.tool_result).startswith("Error executing tool")
        call.finish(context.raw_tool_result, error=context.tool_result if failed else None)
        return None


@guarded
def _report_model(source: object, event: Any) -> None:
    if case := _context.enclosing():
        usage = event.usage or {}
        case.emit(
            "llm_call",
            model=event.model,
            agent=event.agent_role,
            input_tokens=usage.get("prompt_tokens", usage.get("input_tokens")),
            output_tokens=usage.get("completion_tokens", usage.get("output_tokens")),
        )


def _answer_of(output: Any) -> object:
    return (
        getattr(output, "pydantic", None)
        or getattr(output, "json_dict", None)
        or getattr(output, "raw", output)
    )
