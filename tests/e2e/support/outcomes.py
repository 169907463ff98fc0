"""Shows what the runner made of an agent: with no baseline, a report carries each case's trajectory."""

import os
import shlex

from harness import event_lines


def echo(*events):
    """A shell command that prints these events."""
    return f"printf %s {shlex.quote(event_lines(events))}"


def run_cases(project, command, cases=("a",), code=1, agent=None, flags=(), env=None, **settings):
    """Runs declared cases, or with `cases=None` a script."""
    if cases is not None:
        settings["cases"] = [
            case if isinstance(case, dict) else {"id": case, "input": case} for case in cases
        ]
    project.configure(agent={"command": command} | (agent or {}), **settings)
    return project.trodden("run", "--json", *flags, code=code, env=env)


def trajectory_of(project, command, **options):
    (case,) = run_cases(project, command, **options).json["cases"]
    assert case["verdict"] == "NEW", case
    return case["trajectory"]


def error_of(project, command, **options):
    (case,) = run_cases(project, command, code=3, **options).json["cases"]
    assert case["verdict"] == "ERROR"
    return case["error"]


def answers(result):
    return {case["id"]: case["trajectory"]["answer"] for case in result.json["cases"] if not case["error"]}


def calls(trajectory):
    return [step["name"] for step in trajectory["steps"] if step["type"] == "tool_call"]


def is_running(pid):
    """An orphan that was killed stays a zombie where nothing reaps it, as in some containers."""
    with os.popen(f"ps -o stat= -p {int(pid)}") as listing:
        return listing.read().strip()[:1] not in ("", "Z")
