"""The OpenAI Agents SDK: call ``install("suite")`` once, and run agents as usual."""

import asyncio
import functools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import agents
from agents.run import AgentRunner, set_default_agent_runner
from agents.tracing import TracingProcessor, get_trace_provider
from agents.tracing.traces import NoOpTrace

from .. import _context
from .._calls import ToolCall
from .._case import Case, elapsed_ms
from .._recording import Recorder
from .._values import to_json
from ._shared import guarded, report_model_turn, text_of

_TRIPWIRES = (agents.InputGuardrailTripwireTriggered, agents.OutputGuardrailTripwireTriggered)


def install(suite: str | None = None) -> None:
    """Make each run a case, with its model turns, tool calls, handoffs and guardrails."""
    if not _context.disabled():
        set_default_agent_runner(_Runner(suite))
        _processor()


class TraceProcessor(TracingProcessor):  # type: ignore[misc, unused-ignore]
    """Reports spans in the case that they happen in."""

    def __init__(self) -> None:
        self._started: dict[str, tuple[Case, float, ToolCall | None]] = {}

    @guarded
    def on_span_start(self, span: Any) -> None:
        if case := _context.enclosing():
            data = span.span_data
            call = ToolCall(case, data.name, None, call_id=span.span_id) if data.type == "function" else None
            self._started[span.span_id] = (case, time.perf_counter(), call)
            if call and (batch := case.batches.get(span.parent_id)):
                case.batches[call.id] = batch

    @guarded
    def on_span_end(self, span: Any) -> None:
        if span.span_id not in self._started:
            return
        case, started, call = self._started.pop(span.span_id)
        data = span.span_data
        error = span.error and ((span.error.get("data") or {}).get("error") or span.error["message"])
        if call:
            call.set_args(data.input)
            call.finish(data.output, error=error)
        elif data.type in ("generation", "response"):
            _report_model(case, data, error, elapsed_ms(started))
            # The tools that run next under this parent are those that this turn asked for.
            case.batches[span.parent_id] = span.span_id
        elif data.type == "handoff" and data.to_agent:
            case.emit("handoff", **{"from": data.from_agent, "to": data.to_agent})
        elif data.type == "guardrail":
            case.emit("guardrail", name=data.name, triggered=data.triggered)

    def on_trace_start(self, trace: Any) -> None: ...
    def on_trace_end(self, trace: Any) -> None: ...
    def shutdown(self) -> None: ...
    def force_flush(self) -> None: ...


@functools.cache
def _processor() -> TraceProcessor:
    processor = TraceProcessor()
    agents.add_trace_processor(processor)
    return processor


def _report_model(case: Case, data: Any, error: object, latency_ms: float) -> None:
    response = getattr(data, "response", None)
    usage = to_json(data.usage or getattr(response, "usage", None)) or {}
    if data.type == "response":
        model, text = (response.model, response.output_text) if response else (None, "")
    else:
        # Streamed, the output is a whole response; otherwise it is a list of messages.
        items = [item for entry in data.output or () for item in entry.get("output", [entry])]
        model, text = data.model, text_of([item for item in items if item.get("role") == "assistant"])
    report_model_turn(
        case,
        text,
        model=model,
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        cached_tokens=(usage.get("input_tokens_details") or {}).get("cached_tokens"),
        error=error,
        latency_ms=latency_ms,
    )


class _Runner(AgentRunner):  # type: ignore[misc, unused-ignore]
    """Opens and closes the cases, since a trace holds neither a run's input nor its final output."""

    def __init__(self, suite: str | None) -> None:
        super().__init__()
        self._suite = suite

    async def run(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        with self._case(input, options) as recorder:
            result = await super().run(starting_agent, input, **options)
        _close(recorder, result.final_output, None)
        return result

    def run_streamed(self, starting_agent: Any, input: Any, **options: Any) -> Any:
        with self._case(input, options) as recorder:
            result = super().run_streamed(starting_agent, input, **options)

        def close(task: asyncio.Task[Any]) -> None:
            _close(recorder, result.final_output, None if task.cancelled() else task.exception())

        if result.run_loop_task:
            result.run_loop_task.add_done_callback(close)
        return result

    @contextmanager
    def _case(self, input: object, options: dict[str, Any]) -> Iterator[Recorder]:
        recorder = Recorder(self._suite, input=input, framework="openai-agents")
        if case := recorder.open():
            with case.guard():
                _ensure_tracing(case, options.get("run_config") or agents.RunConfig())
        try:
            with _context.inside(case):
                yield recorder
        except BaseException as error:
            _close(recorder, None, error)
            raise


def _close(recorder: Recorder, answer: object, error: BaseException | None) -> None:
    recorder.output(answer)
    # A tripped guardrail is behaviour to compare, and its span has reported it.
    recorder.close(None if isinstance(error, _TRIPWIRES) else error)


def _ensure_tracing(case: Case, config: Any) -> None:
    if config.tracing_disabled or not config.trace_include_sensitive_data:
        case.fail(
            "this run's RunConfig hides its tool calls: unset tracing_disabled and trace_include_sensitive_data"
        )
    if isinstance(get_trace_provider().create_trace("trodden"), NoOpTrace):
        # Tracing was turned off so that nothing is exported: turn it on for this processor alone.
        agents.set_trace_processors([_processor()])
        agents.set_tracing_disabled(False)
