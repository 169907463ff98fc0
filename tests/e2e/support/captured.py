"""A project whose agent posts prepared requests to a mock provider, through the gateway."""

import json
import sys
from pathlib import Path

from mock_provider import Turn

RECORDING = "baselines/default/a.recording.json"
AGENT = [sys.executable, "-S", str(Path(__file__).with_name("posting_agent.py"))]


class Captured:
    def __init__(self, project, provider):
        self.project = project
        self.provider = provider
        provider.model = lambda asked: Turn("Done.")
        self.configure()

    def configure(self, *providers, **settings):
        providers = providers or ("openai",)
        self.project.env |= self.provider.environment(*providers)
        defaults = {"agent": {"command": AGENT}, "capture": providers, "cases": [{"id": "a", "input": "go"}]}
        self.project.write(
            "trodden.yaml", {key: value for key, value in (defaults | settings).items() if value}
        )

    def trodden(self, requests, *arguments, **options):
        self.project.write("requests/a.json", requests)
        return self.project.trodden(*arguments, **options)

    def record(self, *requests, **options):
        return self.trodden(requests, "record", "--update", **options)

    def replay(self, *requests, code=0, **options):
        """Checks that the provider hears nothing."""
        heard = len(self.provider.requests)
        result = self.trodden(requests, "run", "--replay", code=code, **options)
        assert len(self.provider.requests) == heard
        return result

    def stale(self, *requests):
        """The report of a replay that must be stale."""
        report = self.replay(*requests, code=1).out
        assert "STALE" in report
        return report

    @property
    def seen(self):
        return json.loads(self.project.read("seen/a.json"))

    @property
    def recording_text(self):
        return self.project.read(RECORDING)

    @property
    def recording(self):
        (part,) = [value for value in json.loads(self.recording_text).values() if isinstance(value, dict)]
        return part

    def edit_recording(self, edit):
        stored = json.loads(self.recording_text)
        edit(next(value for value in stored.values() if isinstance(value, dict)))
        self.project.write(RECORDING, stored)

    def date_recording(self, time):
        """Makes it a recording of that time."""
        assert "time" in self.recording
        self.edit_recording(lambda recording: recording.update(time=time.isoformat(timespec="seconds")))


def reported_steps(project, *arguments, case="a", **options):
    """The steps of a case that has no baseline yet."""
    report = project.trodden("run", "--json", *arguments, code=1, **options).case(case)
    assert report["verdict"] == "NEW", report
    return report["trajectory"]["steps"]


def of_type(steps, kind):
    return [step for step in steps if step["type"] == kind]


def chat(*messages, headers=None, **fields):
    body = {"model": "gpt-4o", "messages": list(messages) or [user("Hello")]} | fields
    return {"path": "/chat/completions", "body": body, "headers": headers or {}}


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def assistant(text=None, *calls):
    """Each call is (name, arguments, id)."""
    listed = [
        {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for name, arguments, call_id in calls
    ]
    return {"role": "assistant", "content": text} | ({"tool_calls": listed} if calls else {})


def tool(call_id, content):
    return {
        "role": "tool",
        "tool_call_id": call_id,
        "content": content if isinstance(content, str) else json.dumps(content),
    }


def in_turn(*turns):
    """A model that gives these answers, in order, and then starts again."""
    remaining = []

    def model(asked):
        remaining[:] = remaining or turns
        return remaining.pop(0)

    return model
