"""The Claude Agent SDK: ``ClaudeAgentOptions(hooks=trodden.claude_agent_hooks("suite"))``."""

from typing import Any

from .. import _context
from .._calls import ToolCall
from .._recording import Recorder
from .._values import to_text
from ._shared import answer_in_place, guarded


def claude_agent_hooks(suite: str | None = None) -> dict[Any, list[Any]]:
    """Hooks that make each prompt a case, with its tool calls and the last message as the answer."""
    if _context.disabled():
        return {}
    from claude_agent_sdk import HookMatcher

    hooks = _Hooks(suite)

    async def hook(event: Any, tool_use_id: str | None, context: object) -> Any:
        return hooks.handle(event) or {}

    names = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
    return {name: [HookMatcher(hooks=[hook])] for name in names}


class _Hooks:
    def __init__(self, suite: str | None) -> None:
        self._suite = suite
        self._sessions: dict[str, Recorder] = {}
        self._calls: dict[str, ToolCall] = {}

    @guarded
    def handle(self, event: dict[str, Any]) -> dict[str, Any] | None:
        name, session = event["hook_event_name"], event["session_id"]
        if name == "UserPromptSubmit":
            self._begin(session, event["prompt"])
        elif name == "PreToolUse":
            return self._before_tool(session, event)
        elif name == "Stop":
            self._stop(session, event.get("last_assistant_message"))
        elif call := self._calls.pop(event["tool_use_id"], None):
            call.finish(event.get("tool_response"), error=event.get("error"))
        return None

    def _begin(self, session: str, prompt: str) -> None:
        if interrupted := self._sessions.get(session):
            interrupted.close("the next prompt came before this one was answered")
        self._sessions[session] = recorder = Recorder(self._suite, input=prompt, framework="claude-agent-sdk")
        recorder.open()

    def _before_tool(self, session: str, event: dict[str, Any]) -> dict[str, Any] | None:
        recorder = self._sessions.get(session)
        if not (case := recorder.case if recorder else _context.current()):
            return None
        call_id = event["tool_use_id"]
        call = ToolCall(
            case, event["tool_name"], event["tool_input"], call_id=call_id, agent=event.get("agent_type")
        )
        if (answer := answer_in_place(call)) is None:
            self._calls[call_id] = call
            return None
        # A hook cannot supply a result. The reason for a denial is what the model gets to read.
        reason = to_text(answer.get("error") or answer["result"])
        decision = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return {"hookSpecificOutput": decision}

    def _stop(self, session: str, answer: str | None) -> None:
        if recorder := self._sessions.pop(session, None):
            for call in [call for call in self._calls.values() if call.case is recorder.case]:
                self._calls.pop(call.id).finish(error="the tool was denied, or never ran")
            if recorder.case and answer:
                recorder.case.emit("message", role="assistant", text=answer)
            recorder.output(answer)
            recorder.close()
