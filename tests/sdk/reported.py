"""Reading the events that a Python program reports."""

import json


def events_of(project, program, **env):
    """The events that a program appends to the file, read without the binary."""
    project.write("agent.py", program)
    project.command("python3", "agent.py", env={"TRODDEN_EVENTS": "events.jsonl"} | env)
    return [json.loads(line) for line in project.read("events.jsonl").splitlines()]


def by_input(events):
    """Each case's events after its start, without its end."""
    cases = {event["scope"]: (event["input"], []) for event in events if event["type"] == "start"}
    for event in events:
        if event["type"] not in ("start", "end"):
            cases[event["scope"]][1].append(event)
    return {
        input if isinstance(input, str) else json.dumps(input): events for input, events in cases.values()
    }


def of_type(events, kind, field):
    return [event.get(field) for event in events if event["type"] == kind]


def steps_of(project, case_id):
    """A baseline's steps: each tool call by its name, and any other by its type."""
    (variant,) = json.loads(project.read(f"baselines/default/{case_id}.json"))["variants"]
    return [step["name"] if step["type"] == "tool_call" else step["type"] for step in variant["steps"]]


def changes_of(project, *target, **env):
    """The suspicious changes of each case, in a run that must fail."""
    return [
        [
            (change["kind"], change.get("tool"))
            for change in case["changes"]
            if change["severity"] == "suspicious"
        ]
        for case in project.trodden("run", *target, "--json", code=1, env=env).json["cases"]
    ]
